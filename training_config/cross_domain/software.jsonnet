(import '../cross_domain.jsonnet') { target:: 'software' }

(import '../cross_domain.jsonnet') { target:: 'MR' }

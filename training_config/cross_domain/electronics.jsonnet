(import '../cross_domain.jsonnet') { target:: 'electronics' }

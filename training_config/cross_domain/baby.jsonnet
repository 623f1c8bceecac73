(import '../cross_domain.jsonnet') { target:: 'baby' }

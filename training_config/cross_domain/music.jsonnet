(import '../cross_domain.jsonnet') { target:: 'music' }

(import '../cross_domain.jsonnet') { target:: 'magazines' }

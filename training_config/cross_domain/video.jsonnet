(import '../cross_domain.jsonnet') { target:: 'video' }

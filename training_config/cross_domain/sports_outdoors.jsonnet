(import '../cross_domain.jsonnet') { target:: 'sports_outdoors' }

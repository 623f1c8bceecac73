(import '../cross_domain.jsonnet') { target:: 'kitchen_housewares' }

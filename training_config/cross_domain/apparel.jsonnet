(import '../cross_domain.jsonnet') { target:: 'apparel' }

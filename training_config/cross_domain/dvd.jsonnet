(import '../cross_domain.jsonnet') { target:: 'dvd' }

(import '../cross_domain.jsonnet') { target:: 'books' }

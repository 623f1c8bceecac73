(import '../cross_domain.jsonnet') { target:: 'imdb' }

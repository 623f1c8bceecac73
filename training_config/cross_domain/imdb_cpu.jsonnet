(import 'imdb.jsonnet') { size:: 'cpu' }

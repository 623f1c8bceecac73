(import 'imdb.jsonnet') { size:: 'quick' }

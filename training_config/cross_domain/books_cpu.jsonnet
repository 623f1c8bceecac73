(import 'books.jsonnet') { size:: 'cpu' }

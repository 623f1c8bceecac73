(import 'books.jsonnet') { size:: 'quick' }

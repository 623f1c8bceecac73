(import 'software.jsonnet') { size:: 'cpu' }

(import 'bert.jsonnet') { size:: 'cpu' }

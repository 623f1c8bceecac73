(import 'electronics.jsonnet') { size:: 'cpu' }

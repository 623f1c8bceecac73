(import 'fast.jsonnet') { size:: 'cpu' }

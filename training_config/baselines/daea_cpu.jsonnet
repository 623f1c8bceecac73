(import 'daea.jsonnet') { size:: 'cpu' }

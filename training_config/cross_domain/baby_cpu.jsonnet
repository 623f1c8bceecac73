(import 'baby.jsonnet') { size:: 'cpu' }

(import 'asp_mtl.jsonnet') { size:: 'cpu' }

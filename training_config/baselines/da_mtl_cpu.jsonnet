(import 'da_mtl.jsonnet') { size:: 'cpu' }

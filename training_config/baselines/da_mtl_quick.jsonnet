(import 'da_mtl.jsonnet') { size:: 'quick' }

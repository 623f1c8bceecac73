(import 'asp_mtl.jsonnet') { size:: 'quick' }

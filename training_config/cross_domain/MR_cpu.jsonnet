(import 'MR.jsonnet') { size:: 'cpu' }

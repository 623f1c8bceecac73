(import 'MR.jsonnet') { size:: 'quick' }

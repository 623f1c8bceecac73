(import 'fast.jsonnet') { size:: 'quick' }

(import 'baby.jsonnet') { size:: 'quick' }

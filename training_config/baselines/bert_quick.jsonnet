(import 'bert.jsonnet') { size:: 'quick' }

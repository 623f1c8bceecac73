(import 'electronics.jsonnet') { size:: 'quick' }

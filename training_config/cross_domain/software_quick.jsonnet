(import 'software.jsonnet') { size:: 'quick' }

(import 'daea.jsonnet') { size:: 'quick' }

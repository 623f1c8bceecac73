(import 'magazines.jsonnet') { size:: 'quick' }

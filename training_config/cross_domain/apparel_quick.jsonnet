(import 'apparel.jsonnet') { size:: 'quick' }

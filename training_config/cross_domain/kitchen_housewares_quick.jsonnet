(import 'kitchen_housewares.jsonnet') { size:: 'quick' }

(import 'kitchen_housewares.jsonnet') { size:: 'cpu' }

(import 'apparel.jsonnet') { size:: 'cpu' }

(import 'magazines.jsonnet') { size:: 'cpu' }

(import 'dvd.jsonnet') { size:: 'cpu' }

(import 'sports_outdoors.jsonnet') { size:: 'cpu' }

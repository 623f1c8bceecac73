(import 'sports_outdoors.jsonnet') { size:: 'quick' }

(import 'dvd.jsonnet') { size:: 'quick' }

(import 'music.jsonnet') { size:: 'quick' }

(import 'music.jsonnet') { size:: 'cpu' }

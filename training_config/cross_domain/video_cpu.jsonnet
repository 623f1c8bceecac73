(import 'video.jsonnet') { size:: 'cpu' }

(import 'video.jsonnet') { size:: 'quick' }

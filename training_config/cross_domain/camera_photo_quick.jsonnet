(import 'camera_photo.jsonnet') { size:: 'quick' }

(import 'camera_photo.jsonnet') { size:: 'cpu' }

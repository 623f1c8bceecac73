(import '../cross_domain.jsonnet') { target:: 'camera_photo' }

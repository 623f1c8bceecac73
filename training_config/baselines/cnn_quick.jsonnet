(import 'cnn.jsonnet') { size:: 'quick' }

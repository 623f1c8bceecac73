(import 'cnn.jsonnet') { size:: 'cpu' }

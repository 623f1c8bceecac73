(import 'blstm.jsonnet') { size:: 'cpu' }

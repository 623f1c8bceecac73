(import 'blstm.jsonnet') { size:: 'quick' }

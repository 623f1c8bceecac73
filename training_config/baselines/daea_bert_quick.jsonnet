(import 'daea_bert.jsonnet') { size:: 'quick' }

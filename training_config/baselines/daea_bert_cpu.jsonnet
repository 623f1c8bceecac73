(import 'daea_bert.jsonnet') { size:: 'cpu' }

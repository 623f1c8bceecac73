(import 'no_stop_words.jsonnet') { size:: 'cpu' }

(import 'no_shared_part.jsonnet') { size:: 'cpu' }

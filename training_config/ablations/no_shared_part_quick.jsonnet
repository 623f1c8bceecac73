(import 'no_shared_part.jsonnet') { size:: 'quick' }

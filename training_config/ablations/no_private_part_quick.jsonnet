(import 'no_private_part.jsonnet') { size:: 'quick' }

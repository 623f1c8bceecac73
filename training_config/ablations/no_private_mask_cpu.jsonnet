(import 'no_private_mask.jsonnet') { size:: 'cpu' }

(import 'random_masks.jsonnet') { size:: 'cpu' }

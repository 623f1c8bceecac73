(import 'random_masks.jsonnet') { size:: 'quick' }

(import 'no_shared_mask.jsonnet') { size:: 'quick' }

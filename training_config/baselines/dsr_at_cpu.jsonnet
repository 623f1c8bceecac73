(import 'dsr_at.jsonnet') { size:: 'cpu' }

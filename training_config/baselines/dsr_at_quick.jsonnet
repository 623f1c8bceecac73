(import 'dsr_at.jsonnet') { size:: 'quick' }

(import 'probe.jsonnet') { size:: 'quick' }

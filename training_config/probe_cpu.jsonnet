(import 'probe.jsonnet') { size:: 'cpu' }

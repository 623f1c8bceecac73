(import 'cross_domain.jsonnet') { size:: 'quick' }

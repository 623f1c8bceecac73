(import 'cross_domain.jsonnet') { size:: 'cpu' }

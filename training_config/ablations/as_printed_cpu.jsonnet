(import 'as_printed.jsonnet') { size:: 'cpu' }

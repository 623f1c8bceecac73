(import 'as_printed.jsonnet') { size:: 'quick' }

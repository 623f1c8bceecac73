(import 'health_personal_care.jsonnet') { size:: 'quick' }

(import '../cross_domain.jsonnet') { target:: 'health_personal_care' }

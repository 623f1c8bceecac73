(import '../cross_domain.jsonnet') { target:: 'toys_games' }

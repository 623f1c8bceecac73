(import 'toys_games.jsonnet') { size:: 'quick' }

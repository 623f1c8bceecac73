(import 'toys_games.jsonnet') { size:: 'cpu' }

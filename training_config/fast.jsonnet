// two_pass at about the cost of one pass. See docs/results.md.
(import 'two_pass.jsonnet') + (import 'recipes.libsonnet').fast

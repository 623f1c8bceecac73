// two_pass at about the cost of one pass. See docs/speed.md.
(import 'two_pass.jsonnet') + (import 'recipes.libsonnet').fast

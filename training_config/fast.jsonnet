// Our recipe at about the cost of one pass. See docs/speed.md.
(import 'recommended.jsonnet') + (import 'recipes.libsonnet').fast

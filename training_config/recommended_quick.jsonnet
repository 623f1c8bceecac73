// Our recipe at the size of mdsc_quick.jsonnet: whole words masked by their counts, head and tail.
(import 'template.libsonnet')(size='quick') + (import 'recipes.libsonnet').recommended

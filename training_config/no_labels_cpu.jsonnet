// Our recipe with no labels at all. docs/method.md says how it learns.
(import 'recipes.libsonnet').recommended(size='cpu', labels=0)

// Our recipe. docs/configs.md gives its sizes, and docs/method.md its reasons.
(import 'recipes.libsonnet').recommended(size='quick')

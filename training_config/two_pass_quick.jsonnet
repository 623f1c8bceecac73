// The paper's two passes, with our gates. docs/configs.md gives its sizes.
(import 'recipes.libsonnet').two_pass(size='quick')

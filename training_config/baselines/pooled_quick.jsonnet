// The fair rival of two_pass_quick.jsonnet: plain fine-tuning on all domains pooled.
(import '../recipes.libsonnet').pooled(size='quick')

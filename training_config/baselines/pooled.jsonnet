// The fair rival of two_pass.jsonnet: plain fine-tuning on all domains pooled.
(import '../recipes.libsonnet').pooled(size='full')

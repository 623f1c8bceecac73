// The fair rival of recommended.jsonnet: plain fine-tuning on all domains pooled.
(import '../recipes.libsonnet').pooled(size='full')

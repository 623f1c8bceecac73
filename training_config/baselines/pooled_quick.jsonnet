// The fair rival of recommended_quick.jsonnet: plain fine-tuning on all domains pooled.
(import '../recipes.libsonnet').pooled(size='quick')

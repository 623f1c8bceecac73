// The fair rival of recommended_quick.jsonnet: plain fine-tuning on all domains pooled.
(import '../template.libsonnet')(size='quick') + (import '../recipes.libsonnet').pooled

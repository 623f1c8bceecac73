// The fair rival of recommended_cpu.jsonnet: plain fine-tuning on all domains pooled.
(import '../recipes.libsonnet').pooled(size='cpu')

// The fair rival of two_pass_cpu.jsonnet: plain fine-tuning on all domains pooled.
(import '../recipes.libsonnet').pooled(size='cpu')

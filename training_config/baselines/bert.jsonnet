// Table 2: the paper's encoder, fine-tuned on one domain alone.
(import '../mdsc.jsonnet') + (import '../recipes.libsonnet').plainly + {
  domain:: 'books',
  reader+:: { only_domain: $.domain },
  dataset_reader+: { max_instances: null, labelled_per_domain: if $.size == 'quick' then 300 else null },
  // One epoch of one domain is too few steps.
  trainer+: if $.size == 'full' then {} else { num_epochs: 3, learning_rate_scheduler+: { warmup_steps: 10 } },
}

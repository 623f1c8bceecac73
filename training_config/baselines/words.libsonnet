// What the baselines on word vectors share. docs/baselines.md gives sources and deviations.
// Beside template.libsonnet's `size`, `target` and `seed`, the hidden fields are
//
//   glove_file   a GloVe text file of 200 dimensions; null derives vectors from BERT's embeddings
//   domain       the one domain that is read, or null for all
//   published    the authors' batch size, epochs and optimizer, which the full size takes
//   cpu_epochs   as many as fit 30 minutes on 2 cores
(import '../template.libsonnet')() {
  glove_file:: null,
  domain:: null,

  local full = $.size == 'full',
  local epochs = if $.epochs != null then $.epochs else { full: $.published.epochs, cpu: $.cpu_epochs, quick: 4 }[$.size],

  reader:: {
    type: 'multi_domain_words',
    max_words: { full: 512, cpu: 256, quick: 64 }[$.size],
    only_domain: if $.domain == null then $.only_domains else $.domain,
    verify_checksums: true,
  },
  dataset_reader: $.reader {
    held_out_domain: $.target,
    labelled_per_domain: if $.labels == null && $.size == 'quick' then 300 else $.labels,
    [if $.labels != null then 'labelled_seed']: $.seed,
  },
  data_loader: {
    type: 'review_batches',
    batch_size: if full then $.published.batch_size else if $.domain == null then 32 else 16,
    shuffle: true,
  },
  validation_data_loader: { type: 'review_batches', batch_size: 64 },
  model: { glove_file: $.glove_file, vector_size: 200, held_out_domain: $.target },
  trainer+: {
    num_epochs: epochs,
    callbacks: [$.device],
    grad_norm: 5,
    // The published optimizers need more epochs than two cores allow.
    optimizer: if full then $.published.optimizer else { type: 'fused_adamw', lr: 2e-3 },
    learning_rate_scheduler: if full then null else { type: 'linear_with_warmup', warmup_steps: 10 },
  },
}

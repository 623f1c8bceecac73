// Table 6: a new domain classifier on the paper's encoder, trained on a masker's predictions.
//
//   masks   a folder with predictions-train.jsonl and predictions-test.jsonl; see docs/paper.md
//   view    'original', 'masked', 'random' or 'masked_words'
(import 'mdsc.jsonnet') + (import 'recipes.libsonnet').plainly + {
  masks:: 'runs/mdsc',
  view:: 'masked',

  // The predictions hold only what the masker read, and all of that is read again.
  reader+:: { type: 'mask_probe', view: $.view, max_pieces: 512 },
  train_data_path: $.masks + '/predictions-train.jsonl',
  validation_data_path: null,
  data_loader: { type: 'review_batches', batch_size: 16, shuffle: true },
  model+: { regularizer: null },
  trainer+: if $.size != 'full' then {} else {
    num_epochs: 3,
    optimizer: { type: 'fused_adamw', lr: 2e-5 },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 400 },
    grad_norm: 1.0,
  },
}

// The paper's model on MiniLM and the 240 model-written sample reviews. Paths start at the
// repository's root.
(import '../training_config/mdsc_quick.jsonnet') {
  reader+:: { sentiment_words: 'hu_liu_or_vader' },
  train_data_path: 'bertmasker_plugin/data/samples',
  validation_data_path: null,
  model+: { domain_steps: 100, sentiment_steps: 20 },
  trainer+: { num_epochs: 12, learning_rate_scheduler+: { warmup_steps: 60 }, checkpointer: null },
}

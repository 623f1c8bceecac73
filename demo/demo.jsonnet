// A pretrained MiniLM on the model-written sample reviews. Paths start at the repository's root.
local experiment = import '../training_config/template.libsonnet';

experiment(size='quick') {
  reader+:: { sentiment_words: 'hu_liu_or_vader' },
  train_data_path: 'fixtures/reviews/train.jsonl',
  validation_data_path: 'fixtures/reviews/dev.jsonl',
  model+: {
    domain_steps: 5,
    sentiment_steps: 5,
    // At the paper's 0.002, the gates learn nothing about domains in so few steps.
    loss_weights+: { shared_domain: 0.2, private_domain: 0.2 },
  },
  trainer+: {
    num_epochs: 10,
    learning_rate_scheduler+: { warmup_steps: 10 },
    checkpointer+: { save_completed_epochs: false },
  },
}

// A pretrained MiniLM on the model-written sample reviews. Paths start at the repository's root.
local recipes = import '../training_config/recipes.libsonnet';

recipes.recommended(size='quick', encoder='sentence-transformers/all-MiniLM-L6-v2') {
  reader+:: { sentiment_words: 'hu_liu_or_vader' },
  train_data_path: 'fixtures/reviews/train.jsonl',
  validation_data_path: 'fixtures/reviews/dev.jsonl',
  trainer+: {
    num_epochs: 6,
    // On 32 rows, accuracy ties too often to choose an epoch.
    validation_metric: '-sentiment_loss',
    learning_rate_scheduler+: { warmup_steps: 6 },
    checkpointer+: { save_completed_epochs: false },
  },
}

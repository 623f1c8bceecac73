// Tables 2 and 3: DSR-at (Liu, Zhang and Liu 2018).
(import 'words.libsonnet') {
  local full = $.size == 'full',
  published:: { batch_size: 10, epochs: 40, optimizer: { type: 'adagrad', lr: 0.1, initial_accumulator_value: 0.1 } },
  cpu_epochs:: 5,
  vocabulary: { max_vocab_size: { tokens: 10000 } },
  data_loader+: { by_domain: true },
  model+: { type: 'dsr_at', hidden_size: if full then 300 else 128, dropout: 0.6 },
  trainer+: if full then { learning_rate_scheduler: { type: 'exponential', gamma: 0.95 } } else {},
}

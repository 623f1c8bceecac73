// Table 2: a bidirectional LSTM for one domain alone, with DA-MTL's settings.
(import 'words.libsonnet') {
  domain:: 'books',
  published:: { batch_size: 32, epochs: 20, optimizer: { type: 'adam', lr: 1e-3, weight_decay: 1e-5 } },
  cpu_epochs:: 5,
  model+: { type: 'blstm', hidden_size: 200 },
}

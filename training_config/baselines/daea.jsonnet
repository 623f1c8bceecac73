// Tables 2 and 3: DAEA (Cai and Wan 2019).
(import 'words.libsonnet') {
  published:: { batch_size: 128, epochs: 50, optimizer: { type: 'adam', lr: 4e-3, weight_decay: 1e-8 } },
  cpu_epochs:: 4,
  // The authors freeze GloVe. The substitute knows less, so it is trained.
  model+: { type: 'daea', hidden_size: 128, train_vectors: $.glove_file == null },
  trainer+: { callbacks+: [{ type: 'track_epoch_callback' }] },
}

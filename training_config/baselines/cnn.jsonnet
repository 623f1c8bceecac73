// Table 2: Kim's CNN for one domain alone. No source gives its training, so that is BLSTM's.
(import 'blstm.jsonnet') {
  cpu_epochs:: 8,
  model+: { type: 'cnn', hidden_size: 100 },
}

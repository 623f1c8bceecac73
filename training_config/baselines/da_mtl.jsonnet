// Table 2: DA-MTL (Zheng, Chen and Qiu 2018).
(import 'words.libsonnet') {
  published:: { batch_size: 32, epochs: 20, optimizer: { type: 'adam', lr: 1e-3, weight_decay: 1e-5 } },
  cpu_epochs:: 4,
  model+: { type: 'da_mtl', hidden_size: 200 },
}

// Tables 2 and 3: ASP-MTL (Liu, Qiu and Huang 2017).
(import 'words.libsonnet') {
  published:: { batch_size: 16, epochs: 20, optimizer: { type: 'adagrad', lr: 0.01 } },
  cpu_epochs:: 8,
  data_loader+: { by_domain: true },
  model+: { type: 'asp_mtl', hidden_size: 100 },
}

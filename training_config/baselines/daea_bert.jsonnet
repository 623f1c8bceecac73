// Table 2: DAEA, with the states of a frozen encoder beside its word vectors.
(import 'daea.jsonnet') {
  cpu_epochs:: 2,
  reader+:: { encoder: $.encoder },
  model+: { type: 'daea_bert', encoder: $.encoder },
}

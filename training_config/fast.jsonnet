// Our recipe at about the cost of one pass: two layers read the masked text. See docs/speed.md.
(import 'recommended.jsonnet') {
  // Two layers cannot predict hidden pieces with the pretrained head.
  model+: { second_pass_layers: 2, masked_language_weight: 0 },
}

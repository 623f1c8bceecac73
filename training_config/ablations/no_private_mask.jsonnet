// Table 4: the private query averages all words.
(import '../mdsc.jsonnet') { model+: { private_gate: { type: 'none' } } }

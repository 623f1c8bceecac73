// Table 4: the shared part reads the unmasked text.
(import '../mdsc.jsonnet') { model+: { shared_gate: { type: 'none' } } }

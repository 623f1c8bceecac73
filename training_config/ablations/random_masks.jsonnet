// The control of the gates: both choose words by chance, at the rates of mdsc.jsonnet.
(import '../mdsc.jsonnet') { model+: { shared_gate+: { type: 'at_random' }, private_gate+: { type: 'at_random' } } }

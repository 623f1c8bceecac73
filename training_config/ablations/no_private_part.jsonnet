// Table 4: the masked text classifies alone.
(import '../mdsc.jsonnet') { model+: { private_part: false } }

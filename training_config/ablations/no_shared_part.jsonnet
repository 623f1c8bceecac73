// Table 4: no second pass; the private part classifies alone.
(import '../mdsc.jsonnet') { model+: { shared_part: false } }

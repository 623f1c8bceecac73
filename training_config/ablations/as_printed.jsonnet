// The paper's model without the departures that mdsc.jsonnet lists. Its gates learn nothing.
(import '../mdsc.jsonnet') { as_printed:: true }

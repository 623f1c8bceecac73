// The paper's model without the departures that mdsc.jsonnet lists.
(import '../mdsc.jsonnet') { as_printed:: true }

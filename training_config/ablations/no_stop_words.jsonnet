// Table 4: stop words may be masked.
(import '../mdsc.jsonnet') { reader+:: { stop_words: null } }

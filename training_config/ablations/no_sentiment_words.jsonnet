// Table 4: sentiment words may be masked.
(import '../mdsc.jsonnet') { reader+:: { sentiment_words: null } }

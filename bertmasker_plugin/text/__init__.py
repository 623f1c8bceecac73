"""From files to reviews, words and pieces, and back to records. No torch, no AllenNLP."""

WORD_LISTS = ("stop_words", "sentiment_words", "negations", "intensifiers")
PROBE_VIEWS = ("original", "masked", "random", "masked_words")

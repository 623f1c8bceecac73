"""A review, its words and pieces, and the record of its prediction. No files and no torch."""

GATES = ("shared", "private")
WORD_LISTS = ("stop_words", "sentiment_words", "negations", "intensifiers")
PROBE_VIEWS = ("original", "masked", "random", "masked_words")

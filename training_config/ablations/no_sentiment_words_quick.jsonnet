(import 'no_sentiment_words.jsonnet') { size:: 'quick' }

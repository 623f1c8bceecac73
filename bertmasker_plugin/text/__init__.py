"""From files to reviews, words and pieces, and back to records. No torch, no AllenNLP."""

"""`bertmasker` as AllenNLP builds and trains it: its settings, metrics and choice of gates."""

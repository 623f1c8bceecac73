"""The models as AllenNLP builds and trains them: their settings, metrics and gates."""

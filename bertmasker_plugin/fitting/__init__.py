"""`bertmasker fit`, as a use of AllenNLP's own training."""

"""The paper's tables, as sets of ordinary AllenNLP runs."""

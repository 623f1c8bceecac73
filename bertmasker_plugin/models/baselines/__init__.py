"""The nine baselines: those of the paper's Table 2, plain fine-tuning, and a bag of words."""

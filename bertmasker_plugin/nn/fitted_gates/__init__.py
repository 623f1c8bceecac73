"""Gates that are fitted to the training texts before the first step."""

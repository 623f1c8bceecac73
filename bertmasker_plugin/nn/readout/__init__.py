"""Our classifier: one linear layer on one pass, which needs few labels or none."""

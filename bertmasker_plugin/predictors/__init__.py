"""Opening a model and predicting with it: an archive with torch, or an export without."""

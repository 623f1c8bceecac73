"""One predictor, with a back end for archives (torch) and one for exports (onnxruntime)."""

"""ONNX: writing an export, and running one without torch."""

"""`bertmasker export`: writes a model as ONNX. `predictors` runs the result."""

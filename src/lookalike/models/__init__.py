"""Published weights to ONNX Runtime sessions."""

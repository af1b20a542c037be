"""The names of DETR's files, as published and as built."""

CONFIG = "config.json"
PREPROCESSOR = "preprocessor_config.json"
WEIGHTS = "model.safetensors"
CHECKPOINT = (CONFIG, PREPROCESSOR, WEIGHTS)

GRAPH = "image.onnx"

# Raise this when the built files change, so that cached models are built again.
FORMAT = 1

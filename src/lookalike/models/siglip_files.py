"""The names of SigLIP's files, as published and as built."""

CONFIG = "config.json"
PREPROCESSOR = "preprocessor_config.json"
TOKENIZER = "tokenizer.model"
WEIGHTS = "model.safetensors"
CHECKPOINT = (CONFIG, PREPROCESSOR, TOKENIZER, WEIGHTS)

IMAGE_GRAPH = "image.onnx"
TEXT_GRAPH = "text.onnx"
TOKEN_TABLE = "tokens.npy"

# Raise this when the built files change, so that cached models are built again.
FORMAT = 2

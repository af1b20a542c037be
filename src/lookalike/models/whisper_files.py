"""The names of Whisper's files, as published."""

CONFIG = "config.json"
GENERATION = "generation_config.json"
PREPROCESSOR = "preprocessor_config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "model.safetensors"
CHECKPOINT = (CONFIG, GENERATION, PREPROCESSOR, TOKENIZER, WEIGHTS)

# Raise this when the built files change, so that cached models are built again.
FORMAT = 1

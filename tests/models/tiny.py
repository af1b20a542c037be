"""A SigLIP checkpoint with seeded random weights, small enough to build in any test.

It understands nothing, but like pictures get like vectors, and different ones different vectors.
"""

import io
import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sentencepiece import SentencePieceTrainer

SIDE, PATCH, WIDTH, HIDDEN, LAYERS, HEADS, TEXT_LENGTH, VOCABULARY = 32, 16, 64, 128, 2, 4, 64, 320


def write_checkpoint(folder: Path, seed: int = 0) -> Path:
    """Write the four files of a checkpoint into `folder`, and return it."""
    tower = {
        "hidden_size": WIDTH,
        "intermediate_size": HIDDEN,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS,
    }
    config = {
        "model_type": "siglip",
        "text_config": {**tower, "vocab_size": VOCABULARY},
        "vision_config": {**tower, "image_size": SIDE, "patch_size": PATCH},
    }
    preprocessor = {
        "image_processor_type": "SiglipImageProcessor",
        "image_mean": [0.5, 0.45, 0.4],
        "image_std": [0.5, 0.45, 0.55],
        "resample": 2,
        "rescale_factor": 1 / 255,
        "size": {"height": SIDE, "width": SIDE},
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessor))
    (folder / "tokenizer.model").write_bytes(_tokenizer())
    save_file(_tensors(seed), folder / "model.safetensors", metadata={"format": "pt"})
    return folder


def _tokenizer():
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([string.ascii_lowercase + " " + string.digits]),
        model_writer=model,
        model_type="char",
        vocab_size=VOCABULARY,
        hard_vocab_limit=False,
        byte_fallback=True,
        normalization_rule_name="identity",
        pad_id=0,
        eos_id=1,
        bos_id=2,
        unk_id=3,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def _tensors(seed):
    random = np.random.RandomState(seed)  # Its stream, unlike a Generator's, is frozen for good.
    tensors = {"logit_scale": np.log([10.0]), "logit_bias": np.array([-5.0])}

    def draw(name, spread, *shape):
        tensors[name] = random.normal(0, spread, shape)

    def linear(name, outputs, inputs, gain=1.0):
        draw(f"{name}.weight", gain / np.sqrt(inputs), outputs, inputs)
        draw(f"{name}.bias", 0.02, outputs)

    def norm(name):
        tensors[f"{name}.weight"] = random.normal(1, 0.1, WIDTH)
        draw(f"{name}.bias", 0.02, WIDTH)

    def mlp(name):
        linear(f"{name}.fc1", HIDDEN, WIDTH)
        linear(f"{name}.fc2", WIDTH, HIDDEN, gain=0.5)

    for tower in ("vision_model", "text_model"):
        for index in range(LAYERS):
            layer = f"{tower}.encoder.layers.{index}"
            norm(f"{layer}.layer_norm1")
            norm(f"{layer}.layer_norm2")
            for part in ("q", "k", "v", "out"):
                linear(f"{layer}.self_attn.{part}_proj", WIDTH, WIDTH, gain=0.8)
            mlp(f"{layer}.mlp")

    # Filters that mostly ignore a patch's mean colour, which would drown its pattern.
    filters = random.normal(0, 0.2, (WIDTH, 3, PATCH, PATCH))
    filters -= 0.8 * filters.mean(axis=(2, 3), keepdims=True)
    tensors["vision_model.embeddings.patch_embedding.weight"] = filters
    draw("vision_model.embeddings.patch_embedding.bias", 0.02, WIDTH)
    draw("vision_model.embeddings.position_embedding.weight", 0.1, (SIDE // PATCH) ** 2, WIDTH)
    norm("vision_model.post_layernorm")
    draw("vision_model.head.probe", 0.7, 1, 1, WIDTH)
    draw("vision_model.head.attention.in_proj_weight", WIDTH**-0.5, 3 * WIDTH, WIDTH)
    draw("vision_model.head.attention.in_proj_bias", 0.02, 3 * WIDTH)
    linear("vision_model.head.attention.out_proj", WIDTH, WIDTH)
    norm("vision_model.head.layernorm")
    mlp("vision_model.head.mlp")

    draw("text_model.embeddings.token_embedding.weight", 1.0, VOCABULARY, WIDTH)
    tensors["text_model.embeddings.token_embedding.weight"][0] = 0  # Or padding drowns the words.
    draw("text_model.embeddings.position_embedding.weight", 0.02, TEXT_LENGTH, WIDTH)
    norm("text_model.final_layer_norm")
    linear("text_model.head", WIDTH, WIDTH)
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}

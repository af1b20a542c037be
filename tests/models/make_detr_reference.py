"""Write `detr_reference.npz`: what `transformers` computes in float32 for the sample pictures.

Run `python -m tests.models.make_detr_reference` from the repository's root, in the environment that
`make_reference.py` describes.
"""

import json
import re
import tempfile
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from transformers import DetrConfig, DetrForObjectDetection, DetrImageProcessor, ResNetConfig

from tests.models import samples, tiny

REAL = "facebook/detr-resnet-50"
FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
PARTS = {"conv": "convolution", "bn": "normalization", "0": "convolution", "1": "normalization"}


def renamed(name):
    """From `timm`'s ResNet to the same one in `transformers`, which needs no other package."""
    rules = {
        r"model\.(conv|bn)1\.": lambda m: f"model.embedder.embedder.{PARTS[m[1]]}.",
        r"downsample\.(\d)": lambda m: f"shortcut.{PARTS[m[1]]}",
        r"(conv|bn)(\d)": lambda m: f"layer.{int(m[2]) - 1}.{PARTS[m[1]]}",
        r"layer(\d)\.": lambda m: f"encoder.stages.{int(m[1]) - 1}.layers.",
    }
    for pattern, replacement in rules.items():
        name = re.sub(pattern, replacement, name)
    return name


def load(folder, **resnet):
    settings = json.loads((folder / "config.json").read_text())
    settings.pop("backbone", None)
    config = DetrConfig(**settings, backbone_config=ResNetConfig(out_features=["stage4"], **resnet))
    tensors = load_file(folder / "model.safetensors")
    with tempfile.TemporaryDirectory() as scratch:
        save_file({renamed(k): v for k, v in tensors.items()}, f"{scratch}/model.safetensors")
        model, report = DetrForObjectDetection.from_pretrained(
            scratch, config=config, output_loading_info=True
        )
    assert not report["missing_keys"], report
    return model.eval(), DetrImageProcessor.from_pretrained(folder)


def guess(model, processor, picture, side):
    """For each query, the probability of each class, then the box."""
    size = {"shortest_edge": side, "longest_edge": round(side * 1333 / 800)}
    with torch.inference_mode():
        output = model(**processor(picture, size=size, return_tensors="pt"))
    return torch.cat([output.logits.softmax(2)[..., :-1], output.pred_boxes], 2)[0].numpy()


def real_folder():
    return Path([hf_hub_download(REAL, file) for file in FILES].pop()).parent


def main():
    pictures, side = samples.pictures(), samples.DETR_SIDE
    with tempfile.TemporaryDirectory() as scratch:
        small = load(
            tiny.write_detr_checkpoint(Path(scratch)),
            embedding_size=tiny.DETR_PLANES[0] // 2,
            hidden_sizes=list(tiny.DETR_PLANES),
            depths=list(tiny.DETR_DEPTHS),
        )
    np.savez_compressed(
        samples.DETR_REFERENCE,
        tiny=np.float16([guess(*small, picture, side) for picture in pictures]),
        real=np.float16([guess(*load(real_folder()), pictures[0], side)]),
    )


if __name__ == "__main__":
    main()

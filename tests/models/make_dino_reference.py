"""Write `dino_reference.npz`: what `transformers` computes in float32 for the sample pictures.

Run `python -m tests.models.make_dino_reference` from the repository's root, in the environment that
`make_reference.py` describes.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from transformers import BitImageProcessor, Dinov2Model

from tests.models import samples, tiny

REAL = "facebook/dinov2-small"


def embed(source, side):
    model = Dinov2Model.from_pretrained(source, dtype=torch.float32).eval()
    whole = {"size": {"height": side, "width": side}, "do_center_crop": False}
    processor = BitImageProcessor.from_pretrained(source, **whole)
    with torch.inference_mode():
        output = model(**processor(samples.pictures(), return_tensors="pt"))
    return torch.nn.functional.normalize(output.pooler_output).numpy().astype(np.float16)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = tiny.write_dino_checkpoint(Path(scratch))
        np.savez(samples.DINO_REFERENCE, real=embed(REAL, 224), tiny=embed(folder, tiny.SIDE))


if __name__ == "__main__":
    main()

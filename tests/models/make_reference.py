"""Write `reference.npz`: what `transformers` computes in float32 for the samples.

Run `python -m tests.models.make_reference` from the repository's root, in an environment with
torch, transformers, sentencepiece and Pillow. The tests themselves need neither of the first two.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from sentencepiece import SentencePieceProcessor
from transformers import AutoTokenizer, SiglipImageProcessor, SiglipModel

from tests.models import samples, tiny

REAL = "google/siglip2-base-patch16-224"


def embed(name, source, ids):
    model = SiglipModel.from_pretrained(source, dtype=torch.float32).eval()
    pixels = SiglipImageProcessor.from_pretrained(source)(samples.pictures(), return_tensors="pt")
    with torch.inference_mode():
        output = model(input_ids=torch.tensor(ids), pixel_values=pixels["pixel_values"])
    return {
        f"{name}_images": output.image_embeds.numpy().astype(np.float16),
        f"{name}_texts": output.text_embeds.numpy().astype(np.float16),
        f"{name}_logits": output.logits_per_image.numpy(),
    }


def main():
    texts = [text.lower() for text in samples.TEXTS]
    tokenizer = AutoTokenizer.from_pretrained(REAL)
    ids = tokenizer(texts, padding="max_length", max_length=64, truncation=True)["input_ids"]
    arrays = embed("real", REAL, ids)
    with tempfile.TemporaryDirectory() as scratch:
        folder = tiny.write_checkpoint(Path(scratch))
        pieces = SentencePieceProcessor(model_file=str(folder / "tokenizer.model")).encode(texts)
        arrays |= embed("tiny", folder, [([*row[:63], 1] + [0] * 64)[:64] for row in pieces])
    np.savez(samples.REFERENCE, **arrays)


if __name__ == "__main__":
    main()

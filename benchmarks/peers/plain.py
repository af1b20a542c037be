"""The script that a user would write instead: Pillow, transformers, PyTorch in float32.

plain.py index FOLDER VECTORS.npy [sift]
plain.py search TEXT VECTORS.npy
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

MODEL = "google/siglip2-base-patch16-224"
BATCH = 8


def sift(image):
    import cv2

    scale = 640 / max(image.size)
    grey = image.convert("L").resize([round(scale * side) for side in image.size])
    return cv2.SIFT_create(1000).detectAndCompute(np.asarray(grey), None)


def index(model, folder, out, with_sift=False):
    processor = AutoImageProcessor.from_pretrained(MODEL)
    paths, vectors = sorted(Path(folder).iterdir()), []
    began = time.perf_counter()
    for start in range(0, len(paths), BATCH):
        batch = paths[start : start + BATCH]
        images = [ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in batch]
        for image in images if with_sift else ():
            sift(image)
        output = model.get_image_features(**processor(images=images, return_tensors="pt"))
        vectors.append(torch.nn.functional.normalize(output.pooler_output))
    np.save(out, torch.cat(vectors).numpy())
    print(time.perf_counter() - began)


def search(model, text, vectors):
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    tokens = tokenizer([text], padding="max_length", max_length=64, return_tensors="pt")
    query = model.get_text_features(**tokens).pooler_output[0].numpy()
    print(np.argsort(-np.load(vectors) @ query)[:20])


if __name__ == "__main__":
    with torch.inference_mode():
        {"index": index, "search": search}[sys.argv[1]](
            AutoModel.from_pretrained(MODEL), *sys.argv[2:]
        )

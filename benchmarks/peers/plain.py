"""The script that a user would write instead: Pillow, transformers, PyTorch in float32.

A pool of threads decodes the photos while the model runs. Benchmarks run it offline, so search
with it once beforehand to fetch the model and its tokenizer.

plain.py index FOLDER VECTORS.npy [sift]
plain.py search TEXT VECTORS.npy
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

MODEL = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"  # the one that Lookalike downloads
BATCH = 8


def sift(image):
    import cv2

    scale = 640 / max(image.size)
    grey = image.convert("L").resize([round(scale * side) for side in image.size])
    return cv2.SIFT_create(1000).detectAndCompute(np.asarray(grey), None)


def index(model, folder, out, with_sift=False):
    processor = AutoImageProcessor.from_pretrained(MODEL, revision=REVISION)

    def prepare(path):
        image = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
        if with_sift:
            sift(image)
        return processor(images=image, return_tensors="pt").pixel_values

    paths, vectors = sorted(Path(folder).iterdir()), []
    began = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        prepared = pool.map(prepare, paths)
        while batch := list(islice(prepared, BATCH)):
            output = model.get_image_features(pixel_values=torch.cat(batch))
            vectors.append(torch.nn.functional.normalize(output.pooler_output))
    np.save(out, torch.cat(vectors).numpy())
    print(time.perf_counter() - began)


def search(model, text, vectors):
    tokenizer = AutoTokenizer.from_pretrained(MODEL, revision=REVISION)
    tokens = tokenizer([text], padding="max_length", max_length=64, return_tensors="pt")
    query = model.get_text_features(**tokens).pooler_output[0].numpy()
    print(np.argsort(-np.load(vectors) @ query)[:20])


if __name__ == "__main__":
    with torch.inference_mode():
        {"index": index, "search": search}[sys.argv[1]](
            AutoModel.from_pretrained(MODEL, revision=REVISION), *sys.argv[2:]
        )

"""The pictures and texts whose outputs by `transformers` are kept beside this file."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

REFERENCE = Path(__file__).with_name("reference.npz")
DINO_REFERENCE = Path(__file__).with_name("dino_reference.npz")
DETR_REFERENCE = Path(__file__).with_name("detr_reference.npz")
DETR_SIDE = 180

TEXTS = [
    "a dog on a beach",
    "A Red Bicycle, leaning on a WALL!",
    "ein Hund am Strand",
    "un café près de la forêt",
    "海辺の犬",
    "собака на пляже",
    "كلب على الشاطئ",
    "🐕 2024",
    "a house with a red roof and a green garden, " * 12,
]


def pictures():
    """Drawings of several sizes and shapes, with some grain as a photo has."""
    random = np.random.RandomState(0)
    sizes = [(640, 480), (224, 224), (300, 500), (100, 60), (900, 300), (400, 400)]
    return [_drawing(random, size) for size in sizes]


def _drawing(random, size):
    corners = random.randint(0, 256, (2, 2, 3)).astype(np.uint8)
    picture = Image.fromarray(corners).resize(size, Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(picture)
    for shape in (pen.ellipse, pen.rectangle) * 4:
        box = np.sort(random.rand(2, 2), axis=0) * size
        shape(box.astype(int).ravel().tolist(), fill=tuple(random.randint(0, 256, 3).tolist()))
    grainy = np.asarray(picture) + random.normal(0, 4, (*size[::-1], 3))
    return Image.fromarray(grainy.clip(0, 255).astype(np.uint8))

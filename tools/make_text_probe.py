"""Write the direction from photos to print in the default model's space, from words alone."""

import numpy as np

from lookalike.features.text import PROBES
from lookalike.models.siglip import Siglip

PRINT = (
    *("a scanned document", "a page of text", "a receipt", "a screenshot", "a book cover"),
    *("a poster with a title", "a sign with words on it", "a slide", "a label", "an album cover"),
    *("a handwritten note", "printed words"),
)
PHOTOS = (
    *("a photo of people", "a photo of an animal", "a photo of a landscape", "a photo of a room"),
    *("a photo of food", "a photo of a street", "a photo of a vehicle", "a photo of a sport"),
    *("a photo of a building", "a photo of an object", "a snapshot", "a photo of a plant"),
)

if __name__ == "__main__":
    model = Siglip.open()
    direction = model.embed_texts(PRINT).mean(axis=0) - model.embed_texts(PHOTOS).mean(axis=0)
    np.save(PROBES / f"text-{model.identity}.npy", direction / np.linalg.norm(direction))

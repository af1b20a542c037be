"""Printed pages, and things that are printed on them."""

import random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

WORDS = "the of payment invoice account total service delivery order customer terms date".split()  # noqa: SIM905


def printed(seed, size=(700, 990), type_size=22, top=50):
    """A page of words in one typeface. Pages share many words, but no line."""
    page, dice = Image.new("RGB", size, "white"), random.Random(seed)
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(type_size)
    for y in range(top, size[1] - 70, round(1.7 * type_size)):
        words = dice.choices(WORDS, k=20)
        while draw.textlength(" ".join(words), font) > size[0] - 100:
            words.pop()
        draw.text((50, y), " ".join(words), "black", font)
    return page


def woodcut(seed, size=(200, 170)):
    """A drawing of black strokes on white."""
    image, chance = Image.new("RGB", size, "white"), np.random.default_rng(seed)
    draw = ImageDraw.Draw(image)
    for _ in range(size[0] * size[1] // 300):
        corners = chance.uniform(0, size) + chance.normal(0, 11, (3, 2))
        draw.line(corners.ravel().tolist(), "black", int(chance.integers(1, 5)))
    return image


def letter(seed):
    """A page under a letterhead, which ends 190 pixels down."""
    page = printed(100 + seed, top=230)
    page.paste(woodcut(0, (150, 150)), (40, 30))
    heading = "Example Trading\nHarbour Road"
    ImageDraw.Draw(page).text((220, 50), heading, "navy", ImageFont.load_default(48))
    return page

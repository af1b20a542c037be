"""Pictures that share a sketch's medium and have no subject: blank paper, writing, a scribble."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIZE = (320, 240)
PROSE = "The morning post brought two letters and\na bill, which were left on the table until\n"


def plain_pages() -> list[Image.Image]:
    """A blank page, a title card, a page of text and a scribble, black on white."""
    _, title, prose, scribble = pages = [Image.new("RGB", SIZE, "white") for _ in range(4)]
    ImageDraw.Draw(title).text((50, 100), "Chapter One", "black", ImageFont.load_default(36))
    ImageDraw.Draw(prose).text((20, 20), 6 * PROSE, "black", ImageFont.load_default(14))
    along = np.linspace(0, 1, 400)
    across = 50 + 220 * along + 22 * np.sin(43 * along)
    down = 120 + 45 * np.cos(43 * along) * np.sin(7 * along + 1) + 12 * np.sin(19 * along)
    ImageDraw.Draw(scribble).line(list(zip(across, down, strict=True)), "black", 3)
    return pages

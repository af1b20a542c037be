"""Writing pictures of hits, with their outlines."""

import io
import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from PIL import Image, ImageDraw

from lookalike import Hit, Library
from lookalike.writing import new_file, unwritable

SIDE = 1600


def draw_hits(library: Library, hits: Sequence[Hit], folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from error
    for rank, hit in enumerate(hits, 1):
        image = outlined(library.picture(hit, SIDE), hit)
        save(image, _free_name(folder, f"{rank:02} {hit.path.stem[:50]}{_where(hit)}"))


def outlined(image: Image.Image, hit: Hit) -> Image.Image:
    scale, pen = image.width / hit.size[0], ImageDraw.Draw(image)
    if corners := [(x * scale, y * scale) for x, y in hit.outline or ()]:
        width = max(2, max(image.size) // 250)
        for colour, thickness in (("black", 2 * width), ("yellow", width)):
            pen.line([*corners, *corners[:2]], colour, thickness, joint="curve")
    return image


def _where(hit: Hit) -> str:
    if hit.page:
        return f" page {hit.page}"
    return "" if hit.time is None else f" at {hit.time:.1f} s"


def _free_name(folder: Path, stem: str) -> Path:
    names = (f"{stem}.jpg" if copy == 1 else f"{stem} ({copy}).jpg" for copy in count(1))
    return next(folder / name for name in names if not os.path.lexists(folder / name))


def save(image: Image.Image, file: Path) -> None:
    # Straight to a file, Pillow can miss a write that a full disk has cut short.
    image.save(data := io.BytesIO(), "PNG" if file.suffix.lower() == ".png" else "JPEG", quality=90)
    with new_file(file) as out:
        out.write(data.getvalue())

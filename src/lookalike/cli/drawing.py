"""Writing hits as pictures with their outlines."""

from __future__ import annotations

import io
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from PIL import Image, ImageDraw

from lookalike.errors import LookalikeError
from lookalike.library import Library
from lookalike.retrieval.hits import Hit

SIDE = 1600


def draw_hits(library: Library, hits: Sequence[Hit], folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for rank, hit in enumerate(hits, 1):
            _save(
                outlined(library.picture(hit, SIDE), hit), folder, f"{rank:02} {hit.path.stem[:50]}"
            )
    except OSError as error:
        raise LookalikeError(f"Can't write to {folder}: {error.strerror}.") from error


def outlined(image: Image.Image, hit: Hit) -> Image.Image:
    scale, pen = image.width / hit.size[0], ImageDraw.Draw(image)
    if corners := [(x * scale, y * scale) for x, y in hit.outline or ()]:
        width = max(2, max(image.size) // 250)
        for colour, thickness in (("black", 2 * width), ("yellow", width)):
            pen.line([*corners, *corners[:2]], colour, thickness, joint="curve")
    return image


def _save(image: Image.Image, folder: Path, stem: str) -> None:
    """Never over a file that is there."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=90)
    for copy in count(1):
        name = f"{stem}.jpg" if copy == 1 else f"{stem} ({copy}).jpg"
        with suppress(FileExistsError), (folder / name).open("xb") as file:
            file.write(buffer.getvalue())
            return

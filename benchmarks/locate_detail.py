"""Locating a logo that covers 1% of a 6,000 px page of photos, at each level of detail."""

import argparse
import json
import random
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

import lookalike

PAGE, CELL, PAGES = (6000, 4200), (500, 420), 20


def write_page(path, photos, logo, chance):
    page = Image.new("RGB", PAGE)
    for left in range(0, PAGE[0], CELL[0]):
        for top in range(0, PAGE[1], CELL[1]):
            page.paste(ImageOps.fit(Image.open(chance.choice(photos)), CELL), (left, top))
    scale = (0.01 * PAGE[0] * PAGE[1] / (logo.width * logo.height)) ** 0.5
    logo = logo.resize((round(logo.width * scale), round(logo.height * scale)))
    logo = logo.convert("RGBA").rotate(chance.uniform(-15, 15), Image.Resampling.BICUBIC, True)
    x, y = chance.randrange(PAGE[0] - logo.width), chance.randrange(PAGE[1] - logo.height)
    page.paste(logo, (x, y), logo)
    page.save(path, quality=85)
    return x, y, logo.width, logo.height


def overlap(a, b):
    width, height = (min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in (0, 1))
    shared = max(width, 0) * max(height, 0)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photos for the clutter")
    parser.add_argument("logos", type=Path, help="a task whose queries are boxed logos")
    args = parser.parse_args()
    chance, photos = random.Random(0), sorted(args.photos.iterdir())
    queries = chance.sample(json.loads(args.logos.read_text())["queries"], PAGES)
    with tempfile.TemporaryDirectory() as scratch, lookalike.Library(f"{scratch}/.l") as library:
        cases = []
        for number, query in enumerate(queries):
            source, (x, y, width, height) = args.logos.parent / query["like"], query["box"]
            logo = Image.open(source).crop((x, y, x + width, y + height))
            page = Path(scratch, f"{number}.jpg").resolve()
            cases.append((source, query["box"], page, write_page(page, photos, logo, chance)))
        for detail in ("normal", "high"):
            library.index([scratch], ["keypoints"], detail=detail)
            found = sum(
                any(
                    h.path == page and overlap(h.box, true) >= 0.7
                    for h in library.locate(source, box)
                )
                for source, box, page, true in cases
            )
            size = library.status().bytes / PAGES / 1000
            print(f"{detail}: {found} of {PAGES} located, {size:.0f} kB a page")


if __name__ == "__main__":
    main()

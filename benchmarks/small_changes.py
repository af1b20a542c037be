"""How well honest copies are told from pictures with one small change, and the time a pair.

Every pair is made here from a seed: of generated pages, and of the photos in a folder.
"""

import argparse
import io
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from lookalike.matching import exposures

FILTERS = Image.Resampling
WHOLE = np.eye(3)


def saved(image, quality=90, kind="JPEG"):
    file = io.BytesIO()
    image.save(file, kind, quality=quality)
    return Image.open(file).convert("RGB")


def scaled(image, scale, how=FILTERS.LANCZOS):
    return ImageOps.scale(image, scale, how)


def cropped(image):
    (width, height), x, y = image.size, image.width // 27, image.height // 31
    part = image.crop((x, y, width - 2 * x, height - y))
    matrix = np.diag([1 / part.width, 1 / part.height, 1]) @ [
        [width, 0, -x],
        [0, height, -y],
        [0, 0, 1],
    ]
    return saved(scaled(part, 0.8), 85), matrix


# Each gives a copy, with its matrix if that is not the whole frame.
COPIES = {
    "lossless": lambda image: image,
    "JPEG 85": lambda image: saved(image, 85),
    "JPEG 60": lambda image: saved(image, 60),
    "JPEG 30": lambda image: saved(image, 30),
    "WebP 60": lambda image: saved(image, 60, "WEBP"),
    "HEIC 45": lambda image: saved(image, 45, "HEIF"),
    "0.75 bicubic": lambda image: saved(scaled(image, 0.75, FILTERS.BICUBIC), 80),
    "0.5 Lanczos": lambda image: saved(scaled(image, 0.5), 75),
    "0.6 box": lambda image: scaled(image, 0.6, FILTERS.BOX),
    "0.3 bilinear": lambda image: saved(scaled(image, 0.3, FILTERS.BILINEAR), 50),
    "0.6 nearest": lambda image: saved(scaled(image, 0.6, FILTERS.NEAREST)),
    "cropped": cropped,
    "gamma": lambda image: saved(image.point(lambda level: round(255 * (level / 255) ** 0.7))),
    "bright": lambda image: saved(ImageEnhance.Brightness(image).enhance(1.3)),
    "vivid": lambda image: saved(ImageEnhance.Color(image).enhance(1.5)),
    "blurred": lambda image: saved(image.filter(ImageFilter.GaussianBlur(1.2))),
    "down and up": lambda image: saved(scaled(scaled(image, 0.5), 3, FILTERS.BICUBIC), 85),
    "enlarged": lambda image: saved(scaled(image, 1.5, FILTERS.BICUBIC), 75),
    "sharpened up": lambda image: saved(scaled(image, 2).filter(ImageFilter.UnsharpMask(2, 80))),
}


def page(chance, points):
    """A table of numbers, and its changes."""
    blank, font = (
        Image.new("RGB", (80 * points, 60 * points), "white"),
        ImageFont.load_default(points),
    )
    pen = ImageDraw.Draw(blank)
    pen.rectangle((0, 0, blank.width, 4 * points), "#217346")
    for x, y in np.ndindex(10, 25):
        if (x, y) != (4, 10):
            place = (8 * x + 1) * points, (2 * y + 6) * points
            pen.text(place, str(chance.integers(100, 99999)), "black", font)

    def filled(digit, color="black"):
        image = blank.copy()
        ImageDraw.Draw(image).text((33 * points, 26 * points), f"135{digit}0", color, font)
        return image

    digit = chance.choice(list("0369"))
    return filled(8), {"digit": filled(digit), "red cell": filled(8, "#c00000")}


def photo(chance, path):
    """A photo with a number plate, and its changes."""
    image, font = Image.open(path).convert("RGB"), ImageFont.load_default(16)
    x, y = (int(chance.uniform(0.2, 0.7) * side) for side in image.size)

    def plated(text):
        plate = Image.new("RGB", (76, 22), "#e8e0c0")
        ImageDraw.Draw(plate).text((4, 1), text, "#202020", font)
        result = image.copy()
        result.paste(plate, (x, y))
        return result

    original, spotted = plated("AB 1380"), plated("AB 1380")
    color = tuple(level + (45 if level < 128 else -45) for level in image.getpixel((x, y - 20)))
    ImageDraw.Draw(spotted).ellipse((x - 3, y - 23, x + 3, y - 17), color)
    return original, {"plate": plated("AB 1330"), "spot": spotted}


def noisy(image, chance, sigma):
    pixels = np.asarray(image) + chance.normal(0, sigma, (image.height, image.width, 1))
    return saved(Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8)), 92)


def judged(first, second):
    second, matrix = second if isinstance(second, tuple) else (second, WHOLE)
    small = (
        ImageOps.contain(p, (min(exposures.SIDE, max(p.size)),) * 2, FILTERS.LANCZOS)
        for p in (first, second)
    )
    found = exposures.compare(*map(np.asarray, small), matrix, (first.size, second.size))
    return exposures.confirm(np.asarray(first), np.asarray(second), found) if found.same else found


def accuracy(paths, chance, names):
    """A copy can be spare only if it is "sure": confirmed, and with no doubtful place."""
    pages = [page(chance, points) for points in (15, 28)]
    sources = pages + [photo(chance, path) for path in paths]
    print(f"{len(pages)} pages and {len(paths)} photos")
    for name in names:
        copy, counts = COPIES[name], Counter()
        for original, changed in sources:
            found = judged(original, copy(original))
            counts.update(
                copies=int(found.same),
                finer=int(found.detail.finer[0]),
                coarser=int(found.detail.finer[1]),
                sure=int(found.same and not found.doubtful[1]),
            )
            for change, image in changed.items():
                found = judged(original, copy(image))
                counts[f"missed {change}"] += int(found.same)
                counts[f"sure of {change}"] += int(found.same and not found.doubtful[1])
        print(f"{name:14}", dict(+counts), flush=True)
    for sigma in (2, 4):
        frames = ((noisy(image, chance, sigma) for _ in "ab") for image, _ in sources[len(pages) :])
        print(f"new noise of {sigma} levels: missed", sum(judged(*two).same for two in frames))


def timing(paths):
    large = Image.new("RGB", (4000, 3000))
    for number, (x, y) in enumerate(np.ndindex(5, 5)):
        large.paste(Image.open(paths[number % len(paths)]).resize((800, 600)), (800 * x, 600 * y))
    for name in ("JPEG 60", "0.5 Lanczos", "cropped", "gamma"):
        copy, began = COPIES[name](large), time.process_time()
        same = judged(large, copy).same
        print(f"12 MP, {name}: same is {same}, in {time.process_time() - began:.1f} s of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEGs")
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=COPIES, help="ways of copying; no timing")
    args = parser.parse_args()
    pillow_heif.register_heif_opener()
    chance = np.random.default_rng(args.seed)
    paths = chance.permutation(sorted(args.photos.rglob("*.jpg")))[: args.count]
    if not args.only:
        timing(paths)
    accuracy(paths, chance, args.only or COPIES)


if __name__ == "__main__":
    main()

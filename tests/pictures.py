"""Generated pictures, and ways to look at a library from outside."""

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageDraw


def picture(seed, size=(96, 64)):
    blocks = np.random.default_rng(seed).integers(0, 256, (4, 6, 3), dtype=np.uint8)
    return Image.fromarray(blocks).resize(size, Image.Resampling.BICUBIC)


def write(path, seed, size=(96, 64), **facts):
    return save(picture(seed, size), path, **facts)


def save(image, path, *, taken=None, place=None, camera=None, caption=None):
    exif = Image.Exif()
    if taken:
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: taken}
    if place:
        north, east = place
        exif[ExifTags.IFD.GPSInfo] = {
            1: "NS"[north < 0],
            2: (abs(north), 0, 0),
            3: "EW"[east < 0],
            4: (abs(east), 0, 0),
        }
    if camera:
        exif[ExifTags.Base.Model] = camera
    if caption:
        exif[ExifTags.Base.ImageDescription] = caption.encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, exif=exif)
    return path


def fill(folder, count, start=0):
    return [write(folder / f"{n}.png", n) for n in range(start, start + count)]


def sidecar(path, keyword):
    path.write_text(
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag>'
        f"<rdf:li>{keyword}</rdf:li></rdf:Bag></dc:subject></rdf:Description></rdf:RDF>"
    )


def counts(report):
    """The counts that are not zero."""
    return {name: n for name, n in vars(report).items() if isinstance(n, int) and n}


def names(hits):
    return [hit.path.name for hit in hits]


def everything(library, **filters):
    """Whether each path that a search can find is offline."""
    hits = library.search("anything", limit=10_000, **filters)
    found = {hit.path: hit.offline for hit in hits}
    assert len(found) == len({(hit.path, hit.page) for hit in hits if hit.page in (None, 1)})
    return found


def poster(seed, size=(320, 240)):
    """Random shapes of many sizes, which give plenty of keypoints."""
    chance, (width, height) = np.random.default_rng(seed), size
    image = picture(seed, size)
    pen = ImageDraw.Draw(image)
    for radius in np.sort(chance.exponential(7, width * height // 250) + 2)[::-1]:
        corners = chance.uniform(0, size) + chance.uniform(-radius, radius, (4, 2)) * 1.5
        pen.polygon(corners.ravel().tolist(), tuple(chance.integers(0, 256, 3).tolist()))
    return image


def plant(thing, scene, quad):
    """A copy of the scene, with the thing's corners at these points, clockwise from top left."""
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.float32(thing.size)
    matrix = cv2.getPerspectiveTransform(corners, np.float32(quad) * 2)
    large = (2 * scene.width, 2 * scene.height)  # drawn large and reduced, as a lens would
    layer = cv2.warpPerspective(np.asarray(thing.convert("RGBA")), matrix, large)
    layer = Image.fromarray(layer).resize(scene.size, Image.Resampling.BOX)
    return Image.alpha_composite(scene.convert("RGBA"), layer).convert("RGB")

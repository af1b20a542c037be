"""Generated pictures, and ways to look at a library from outside."""

import numpy as np
from PIL import ExifTags, Image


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

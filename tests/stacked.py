"""A folder in which some pictures have several files, and some files only share a name."""

import os
import shutil

from tests.films import film, shot
from tests.media.samples import dng
from tests.pictures import picture, poster, save, write

# The file that is shown, with its badges and its other files.
STACKS = {
    "live.jpg": (("Live", "2 copies"), {"live.mp4", "live copy.jpg"}),
    "pair.JPG": (("RAW",), {"pair.dng"}),
    "thing.png": (("3 copies",), {"thing (1).png", "thing (2).png"}),
    "feature.jpg": ((), set()),  # the poster of a long film
    "feature.mp4": ((), set()),
    "reused.jpg": ((), set()),  # a camera's number, years apart
    "reused.mp4": ((), set()),
    "pair.old.jpg": ((), set()),
}
XMP = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:ps="http://ns.adobe.com/photoshop/1.0/"
 xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" ps:City="Lisbon" ps:Country="Portugal">
<ext:PersonInImage><rdf:Bag><rdf:li>Ana Silva</rdf:li><rdf:li>Rui</rdf:li></rdf:Bag>
</ext:PersonInImage><dc:creator><rdf:Seq><rdf:li>Eva</rdf:li></rdf:Seq></dc:creator>
</rdf:Description></rdf:RDF>"""


def furnish(folder):
    write(folder / "live.jpg", 1, taken="2023:05:01 10:00:00", place=(38.72, -9.14))
    (folder / "live.jpg.xmp").write_text(XMP)
    film(folder / "live.mp4", shot(1, 1), shot(2, 1))
    write(folder / "pair.JPG", 2, taken="2022:05:01 10:00:00")
    (folder / "pair.dng").write_bytes(dng(picture(2), picture(2, (24, 16))))
    write(folder / "pair.old.jpg", 3)
    save(poster(4), folder / "thing.png")
    write(folder / "feature.jpg", 5)
    film(folder / "feature.mp4", shot(5, 6), rate=4)
    write(folder / "reused.jpg", 6, taken="2015:01:01 10:00:00")
    film(folder / "reused.mp4", shot(6, 1), tags={"creation_time": "2019-01-01T10:00:00Z"})
    (folder / "backup").mkdir()
    for name in ("live.jpg", "thing.png"):
        os.utime(folder / name, (1e9, 1e9))
    shutil.copy(folder / "live.jpg", folder / "backup" / "live copy.jpg")
    for name in ("thing (1).png", "thing (2).png"):
        shutil.copy(folder / "thing.png", folder / "backup" / name)
    for name in ("a.docx", "b.docx", "c.zip"):
        (folder / name).write_text("not media")
    return folder

"""PDF files written by hand, so that what they hold is known without a PDF library."""

import zlib
from dataclasses import dataclass

from PIL import Image

FONT = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
# Its glyphs have names that stand for no character.
SECRET_FONT = FONT[:-2] + "/Encoding << /Differences [97 /g1 /g2 /g3 /g4 /g5] >> >>"
LOCKED = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >>"


@dataclass
class Page:
    drawing: str = ""
    image: Image.Image | None = None  # over the whole page, and under the drawing
    size: tuple[int, int] = (288, 432)  # points, so 1200 x 1800 pixels
    extra: str = ""  # for its dictionary


def text(words, x=36, y=360, points=18, font="Plain", hidden=False):
    return f"BT /{font} {points} Tf {3 * hidden} Tr {x} {y} Td ({words}) Tj ET\n"


def pdf(*pages, catalog="", info="", trailer=""):
    """The bytes of a document. A page that is None is missing from it."""
    objects = [f"<< /Type /Catalog /Pages 2 0 R {catalog} >>".encode(), b""]

    def add(entries, stream=None):
        length = "" if stream is None else f"/Length {len(stream)}"
        body = b"" if stream is None else b"\nstream\n" + stream + b"\nendstream"
        objects.append(f"<< {entries} {length} >>".encode() + body)
        return f"{len(objects)} 0 R"

    def add_page(page):
        (width, height), drawing, images = page.size, page.drawing, ""
        if image := page.image:
            images = "/Scan " + add(
                f"/Subtype /Image /Width {image.width} /Height {image.height} "
                "/ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /FlateDecode",
                zlib.compress(image.convert("RGB").tobytes(), 1),
            )
            drawing = f"q {width} 0 0 {height} 0 0 cm /Scan Do Q\n{drawing}"
        resources = f"/Font << /Plain {FONT} /Secret {SECRET_FONT} >> /XObject << {images} >>"
        return add(
            f"/Type /Page /Parent 2 0 R /MediaBox [0 0 {width} {height}] {page.extra} "
            f"/Resources << {resources} >> /Contents {add('', drawing.encode())}"
        )

    kids = " ".join(add_page(page) if page else "99999 0 R" for page in pages)
    objects[1] = f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>".encode()
    trailer += f" /Info {add(info)}"
    data, table = bytearray(b"%PDF-1.4\n"), "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(data):010} 00000 n \n"
        data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    count = len(objects) + 1
    end = f"trailer\n<< /Size {count} /Root 1 0 R {trailer} >>\nstartxref\n{len(data)}\n%%EOF\n"
    return bytes(data) + f"xref\n0 {count}\n{table}{end}".encode()

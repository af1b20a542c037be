"""Telling a JPEG that lacks some of its picture from one that lacks only its end marker."""

import io
import re
import zlib
from typing import BinaryIO

from PIL.JpegImagePlugin import JpegImageFile

END = b"\xff\xd9"

_PADDING = bytes(512)  # an unfinished copy may have its full length, and zeros for the rest
_ARBITRARY_BITS = bytes(range(100, 255, 3))
_SCAN_HEADER = re.compile(rb"\xff\xda\0\x08\x01(.).(.)(.)(.)", re.DOTALL)  # of one component


def lacks_pixels(file: BinaryIO, size: int) -> bool:
    """Whether the first picture is cut off. It is decoded only if it has no end marker."""
    file.seek(0)
    header = JpegImageFile(file)
    start = file.tell()  # of the first scan's data, and so past any thumbnail
    file.seek(max(size - len(END), start))
    if file.read() == END:
        return False
    file.seek(0)
    if (data := file.read()).find(END, start) >= 0:
        return False
    if data.endswith(_PADDING):
        data = data.rstrip(b"\0")
    if "progressive" in header.info and not _has_all_scans(data[start:], len(header.getbands())):
        return True
    # If all is there, what follows makes no difference. Most cuts show at the smallest size.
    data = data.removesuffix(b"\xff")
    filled = data + _ARBITRARY_BITS + _next_restart_marker(data) + _ARBITRARY_BITS
    try:
        return any(
            _checksum(data + END, wanted) != _checksum(filled + END, wanted)
            for wanted in ((1, 1), header.size)
        )
    except OSError:
        return True


def _has_all_scans(data: bytes, components: int) -> bool:
    """Whether a progressive picture's 63 AC coefficients all get their last bit."""
    finished = {
        (component, coefficient)
        for component, first, last, bits in _SCAN_HEADER.findall(data)
        if bits[0] & 0x0F == 0
        for coefficient in range(max(first[0], 1), last[0] + 1)
    }
    return len(finished) >= 63 * components


def _next_restart_marker(data: bytes) -> bytes:
    """What the decoder waits for if the cut fell between two restart intervals."""
    last_scan = data.rpartition(b"\xff\xda")[2]
    return bytes([0xFF, 0xD0 + len(re.findall(rb"\xff[\xd0-\xd7]", last_scan)) % 8])


def _checksum(data: bytes, wanted: tuple[int, int]) -> int:
    image = JpegImageFile(io.BytesIO(data))
    image.draft(None, wanted)
    return zlib.crc32(image.tobytes())

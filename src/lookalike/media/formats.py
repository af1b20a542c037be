"""Picture formats: the suffixes that mark them, and the first bytes that prove them."""

import re

RAW_SUFFIXES: frozenset[str] = frozenset(
    {
        *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".k25"),
        *(".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2"),
        *(".rwl", ".sr2", ".srf", ".srw", ".x3f"),
    }
)

STILL_SUFFIXES: frozenset[str] = RAW_SUFFIXES | {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    *(".avif", ".avifs", ".heic", ".heif", ".hif"),
    *(".png", ".apng", ".webp", ".tif", ".tiff", ".gif", ".bmp"),
}

# Worth telling the user about, so that these pictures are not silently missing from searches.
UNSUPPORTED: dict[str, str] = {
    ".ai": "Illustrator",
    ".eps": "EPS",
    ".exr": "OpenEXR",
    ".j2k": "JPEG 2000",
    ".jp2": "JPEG 2000",
    ".jxl": "JPEG XL",
    ".jxr": "JPEG XR",
    ".pcx": "PCX",
    ".psb": "Photoshop",
    ".psd": "Photoshop",
    ".svg": "SVG",
    ".tga": "TGA",
    ".xcf": "GIMP",
}

SIGNATURE_LENGTH = 64

# The first match wins: an AVIF file also carries HEIF's brands, and CR2 is also a TIFF.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WebP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "RAW": rb"II\*\0....CR|....ftypcrx |FUJIFILM|IIR[OS]|MMOR|IIU\0|\0MRM|FOVb|II....HEAPCCDR",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "AVIF": rb"....ftyp(....)*avi[fs]",
    "HEIC": rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG 2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "Photoshop": rb"8BPS",
    "EPS": rb"%!PS|\xc5\xd0\xd3\xc6",
}


def identify(head: bytes) -> str | None:
    """The name of the format whose files start with these `SIGNATURE_LENGTH` bytes."""
    matches = (name for name, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    return next(matches, None)

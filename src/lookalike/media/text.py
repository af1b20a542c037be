"""Bytes to text, where a format doesn't say which encoding it is in."""

from collections.abc import Sequence

WESTERN = ("utf-8", "cp1252")  # a word or two is too little to tell more code pages apart


def decode(data: bytes, among: Sequence[str] | None = None) -> str:
    """In the likeliest of these encodings, or of all that are in common use."""
    if among and data.isascii():  # as nearly every tag of every photo is
        return data.decode()
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1, include_encodings=among)
    return data.decode(found["encoding"] or "utf-8", "replace")

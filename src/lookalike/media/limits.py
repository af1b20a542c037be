"""How large a picture, a recording or a text file may be. Each is above what people really have."""

from pathlib import Path

from lookalike.errors import UnreadableError

MEGAPIXELS = 300
SIDE = 500_000  # pixels; resampling takes memory by the side, however thin the picture
PAGES = 10_000
PAGE_CHARACTERS = 200_000  # of a text layer; any more are left out
EXR_MEGASAMPLES = 400  # in all channels and parts, which are decoded together
SVG_MEGABYTES = 30
SVG_ELEMENTS = 500_000
FRAME_MEGAPIXELS = 70  # 8K has 35, and a decoder holds many frames at once
HOURS = 48
SIDECAR_MEGABYTES = 30
CUES = 200_000
TABLE_MEGABYTES = 250  # of a CSV file, or of a workbook once it is unpacked
TABLE_ROWS = 2_000_000
CSV_CELLS = 20_000_000
WORKBOOK_CELLS = 5_000_000  # each takes some hundreds of bytes


def check(count: float, limit: int, things: str) -> None:
    if count > limit:
        raise UnreadableError(f"too many {things} (the limit is {limit:,})")


def check_table(path: Path, count: float, limit: int, things: str) -> None:
    if count > limit:
        raise UnreadableError(
            f"{path} has over {limit:,} {things}, which is the limit. "
            "Delete the rows and columns that are not in use, or split it."
        )


def check_sidecar(data: bytes) -> None:
    if len(data) > SIDECAR_MEGABYTES * 10**6:
        raise UnreadableError(f"too large (the limit is {SIDECAR_MEGABYTES} MB)")

"""Re-indexing 100,000 unchanged files, beside a bare `os.scandir` and `stat` walk."""

import io
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

from measure import best_of
from PIL import Image

import lookalike
from lookalike.ingest.workers import extract

FILES, IN_A_FOLDER = 100_000, 500


def walk(folder):
    with os.scandir(folder) as entries:
        for entry in entries:
            walk(entry.path) if entry.is_dir() else entry.stat()


def described_once(describe):
    """Describing each file would take hours, and all of them hold one picture."""
    items = []

    def reuse(pictures, features):
        if not items:
            items.extend(describe(pictures, features))
        return list(items)

    return reuse


def main():
    jpeg = io.BytesIO()
    Image.new("RGB", (8, 8)).save(jpeg, "JPEG")
    with tempfile.TemporaryDirectory() as scratch:
        photos = Path(scratch, "photos")
        for number in range(FILES):
            folder = photos / f"trip {number // IN_A_FOLDER}"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"IMG_{number:06}.jpg").write_bytes(jpeg.getvalue() + b"%d" % number)
        describe = described_once(extract.describe)
        with lookalike.Library(Path(scratch, "library")) as library:
            with patch.object(extract, "describe", describe), ThreadPoolExecutor(1) as thread:
                library.index([photos], ["semantic"], executor=thread, jobs=100)
            assert library.index().unchanged == FILES
            bare, ours = best_of(5, lambda: walk(photos)), best_of(5, library.index)
    print(f"walk {bare:.3f} s, index {ours:.3f} s, ratio {ours / bare:.2f}")


if __name__ == "__main__":
    main()

"""Indexing 12 MP JPEGs with the default features, and a cold search, beside the plain script."""

import argparse
import sqlite3
import tempfile
from pathlib import Path

import numpy as np
import psutil
from measure import LOOKALIKE, PEERS, best_of, run
from PIL import Image, ImageOps

from lookalike.models.siglip import Siglip
from lookalike.store.catalogue import DATABASE

SIZE = (4032, 3024)


def write_photos(sources, folder):
    """Enlarge photos and add sensor noise, which gives files of a camera's size."""
    folder.mkdir()
    noise = np.random.default_rng(0).normal(0, 4, (*SIZE[::-1], 1)).astype(np.int16)
    for number, source in enumerate(sources):
        large = ImageOps.fit(Image.open(source).convert("RGB"), SIZE)
        pixels = (np.asarray(large) + noise).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{number:04}.jpg", quality=92)


def stored_vectors(library):
    sql = """SELECT data FROM file JOIN item USING (content) JOIN value ON item = item.id
             JOIN recipe ON recipe.id = recipe WHERE spec = 'semantic' ORDER BY path"""
    rows = sqlite3.connect(library / DATABASE).execute(sql)
    return np.array([np.frombuffer(data, np.float16) for (data,) in rows], np.float32)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photos of any size")
    parser.add_argument("--peer", required=True, help="a Python with peers/requirements.txt")
    parser.add_argument("--count", type=int, default=96)
    args = parser.parse_args()
    Siglip.open()
    with tempfile.TemporaryDirectory() as scratch:
        photos, library, vectors = (Path(scratch, name) for name in ("in", "library", "v.npy"))
        write_photos(sorted(args.photos.iterdir())[: args.count], photos)
        plain, here = (args.peer, PEERS / "plain.py"), ("--library", library)

        theirs = run(*plain, "index", photos, vectors, "sift")
        psutil.cpu_percent()
        ours = run(*LOOKALIKE, "index", photos, *here)
        print(f"the cores were {psutil.cpu_percent():.0f}% busy")
        loop = float(theirs.output)
        print(f"plain, less start-up: {args.count / loop:.2f} a second, {theirs.peak_mb:.0f} MB")
        print(
            f"ours, with start-up: {args.count / ours.seconds:.2f} a second, {ours.peak_mb:.0f} MB"
        )
        cosines = (stored_vectors(library) * np.load(vectors)).sum(axis=1)
        print(f"ratio {loop / ours.seconds:.2f}; mean cosine {cosines.mean():.4f}")

        slow = best_of(2, lambda: run(*plain, "search", "a dog on a beach", vectors))
        fast = best_of(2, lambda: run(*LOOKALIKE, "search", "a dog on a beach", *here))
        print(f"cold search: plain {slow:.2f} s, ours {fast:.2f} s, ratio {slow / fast:.1f}")


if __name__ == "__main__":
    main()

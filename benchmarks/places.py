"""The processor time of the world map and of the lists of places, in a large library.

    python benchmarks/places.py [FILES]

One picture's row is copied, to spots around 2,000 towns that are drawn by their populations.
"""

import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from lookalike import Library
from lookalike.media.metadata import gazetteer
from lookalike.store.catalogue import connect

TOWNS = 2000
COPY = """INSERT INTO file (root, path, size, mtime, ctime, inode, device, sidecars, content,
                            latitude, longitude, location)
          SELECT root, ?, size, mtime, ctime, ?, device, sidecars, content, ?, ?, ?
          FROM file WHERE id = 1"""


def rows(count):
    world, chance = gazetteer.load(), np.random.default_rng(0)
    towns = chance.choice(
        len(world.towns), TOWNS, False, world.populations / world.populations.sum()
    )
    centres = np.column_stack([world.latitudes[towns], world.longitudes[towns]])
    names = [getattr(gazetteer.describe(*at), "names", ()) for at in centres.tolist()]
    for number, town in enumerate(chance.integers(0, TOWNS, count)):
        at = centres[town] + chance.normal(0, 0.01, 2)
        yield b"%d.png" % number, number, *at.tolist(), json.dumps(names[town])


def timed(label, action):
    began = time.process_time()
    result = action()
    print(f"{label}: {time.process_time() - began:.3f} s", flush=True)
    return result


def main(count):
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "library")) as library:
        (photos := Path(scratch, "photos")).mkdir()
        Image.new("RGB", (64, 64), "red").save(photos / "red.png")
        with ThreadPoolExecutor(1) as thread:
            library.index(photos, ["color"], executor=thread)
        with closing(connect(library.path / "lookalike.sqlite")) as db, db:
            db.execute("BEGIN")
            db.executemany(COPY, rows(count))
        world = timed("Reading the positions", library.world_map)
        timed("The first names of towns", world.towns)
        for level, box in [(4, (-70, -180, 80, 180)), (7, (35, -15, 60, 45))]:
            pins = timed(f"Pins at level {level}", lambda v=(level, box): world.pins(*v))
            timed(f"Towns for those {len(pins)} pins", lambda v=(level, box): world.towns(*v))
        countries = timed("The countries", library.places)
        timed(f"Those {len(countries)} again", library.places)
        timed(f"The regions of {countries[0].name}", lambda: library.places([countries[0].name]))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)

"""The files that the manual's examples name, generated, and a library of them."""

import csv
import shutil

import numpy as np
from openpyxl import Workbook
from PIL import Image
from scipy.io import wavfile

from lookalike.features import DEFAULTS
from tests import silhouettes, solids, sounds, takes
from tests.conftest import InProcess
from tests.pictures import fill, plant, poster, save, write
from tests.videos import write_video

STILLS = ("a", "b", "c", "beach", "rex", "spot", "park/bench")
OUTSIDE = ("bridge", "cloth", "fido", "photo", "red", "wolf")
PAINTINGS = [
    ("File name", "title", "artist", "year", "Size (cm)", "price"),
    ("a.jpg", "Sunflowers", "Van Gogh", 1888, 92, 10),
    ("b.jpg", "Portrait", "Freud", 1952, 30, 20),
]
LONG = 755  # seconds, for --at 12:30


def furnish(home):
    """Examples run in `home / "here"`. For speed, the library has only the files that it must."""
    here = home / "here"
    _collection(here)
    _folders(home, here)
    held = {path.name for path in here.iterdir()} - {"fabrics", "classes", "shelves"}
    _queries(here)
    _tables(here)
    with InProcess(home / "library") as library:
        others = [path.name for path in here.iterdir() if path.name not in held]
        library.index([here, home / "Pictures"], [*DEFAULTS, "shape"], exclude=others)
        library.tag(here / "a.jpg", ["animal/cat", "favourite", "rejected"])


def _collection(here):
    for seed, name in enumerate(STILLS):
        write(here / f"{name}.jpg", seed, taken="2021:06:30 14:00:00", place=(48.86, 2.35))
    save(poster(1), here / "poster.jpg", place=(48.86, 2.35))
    first, second = (poster(seed).resize((640, 360)) for seed in (2, 3))
    sounds.write_film(here / "film.mp4", [first] * 2 + [second] * 20, sounds.melody(5), fps=0.25)
    sounds.write_sound(here / "bark.wav", sounds.melody(5))
    solids.save(solids.chair(), here / "bracket.stl")
    takes.write_take(here / "kick.bvh")


def _folders(home, here):
    names = ("Pictures", "Originals", "Scans", "takes", "mnt/archive", "media/card")
    for seed, name in enumerate((*names, "archive/north", "archive/south")):
        write(home / name / "one.jpg", 20 + seed)
    for seed, name in enumerate(("silk", "wool")):
        fill(home / "fabrics" / name, 2, 30 + 2 * seed)
    for name in ("fabrics", "classes"):
        shutil.copytree(home / "fabrics", here / name)
    save(poster(1), here / "shelves" / "3.jpg")


def _queries(here):
    for seed, name in enumerate(OUTSIDE):
        write(here / f"{name}.jpg", 10 + seed)
    quad = [(130, 100), (400, 120), (390, 330), (140, 320)]
    scene = plant(poster(1), Image.new("RGB", (1024, 600), "grey"), quad)
    for name in ("street.jpg", "cat.jpg", "facade.jpg"):
        save(scene, here / name)
    for name, seed in {"logo.png": 2, "cover.jpg": 1, "unsold.jpg": 0}.items():
        save(poster(seed).resize((160, 120)), here / name)
    for name in ("drawing.png", "leaf.png"):
        Image.fromarray(silhouettes.drawn(silhouettes.flower(5))).save(here / name)
    write_video(here / "clip.mp4", [poster(2).resize((320, 180))] * 6, 6)
    for name in ("overheard.m4a", "mix.mp3"):
        sounds.write_sound(here / name, sounds.melody(4))
    late = np.concatenate([sounds.silence(LONG - 10, 8000), sounds.melody(10, rate=8000)])
    wavfile.write(here / "interview.wav", 8000, (late * 32767).astype(np.int16))
    shutil.copy(here / "interview.wav", here / "field.flac")  # its content decides how it is read
    takes.write_take(here / "wave.bvh", takes.wave)
    takes.write_take(here / "salute.bvh", takes.bow)
    takes.write_take(here / "long.bvh", seconds=85, rate=4)


def _tables(here):
    book = Workbook()
    for row in PAINTINGS:
        book.active.append(row)
    book.save(here / "paintings.xlsx")
    _write_csv(here / "paintings.csv", PAINTINGS)
    described = [here / "beach.jpg", here / "a.jpg", *sorted(here.glob("classes/*/*"))]
    np.save(here / "embeddings.npy", np.random.default_rng(0).normal(size=(len(described), 8)))
    _write_csv(here / "embeddings.csv", [["path"], *([path] for path in described)])


def _write_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)

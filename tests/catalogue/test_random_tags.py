"""Random moves, copies, edits and partial scans, against a model of where each tag belongs.

A tag belongs to the file that it was given to, through any move or edit. It may also be on other
files of the same picture, and must be on one of them if its own is deleted. It is never on another
picture.
"""

import io
import os
import random
import shutil
from dataclasses import dataclass, field
from functools import cache
from itertools import count

import pytest
from PIL import Image, ImageOps

from lookalike.store import apart
from tests.pictures import poster
from tests.store.failures import OneThread

SEEDS = int(os.environ.get("LOOKALIKE_TEST_SEEDS", "3"))
FOLDERS = ("left", "right")
NAMES = [f"{folder}/{sub}{n}.png" for folder in FOLDERS for sub in ("", "in/") for n in range(3)]
EDITS = {
    "crop": lambda image: ImageOps.crop(image, 3),
    "mirror": ImageOps.mirror,
    "turn": lambda image: image.rotate(90, expand=True),
    "tone": lambda image: image.point(lambda level: 0.95 * level + 5),
}


@cache
def encoded(picture, edits):
    if edits:
        image = EDITS[edits[-1]](Image.open(io.BytesIO(encoded(picture, edits[:-1]))))
    else:
        image = poster(picture, (96, 80))
    image.save(buffer := io.BytesIO(), "PNG", compress_level=0)
    return buffer.getvalue()


@dataclass(eq=False)
class Photo:
    picture: int
    edits: tuple = ()
    tags: set = field(default_factory=set)
    # What has happened to it since the library last saw all the folders.
    moved: bool = False
    edited: bool = False
    copied_away: bool = False

    @property
    def data(self):
        return encoded(self.picture, self.edits)


class Life:
    def __init__(self, home, library, seed):
        self.home, self.library, self.chance = home, library, random.Random(seed)
        self.pictures, self.numbers = count(), count()
        self.photos = {}  # by path
        self.picture_of = {}  # by tag
        self.orphans = {}  # the bytes of deleted files, by their tags
        self.pairs = []
        for folder in FOLDERS:  # these stay, as an empty folder counts as unmounted
            (home / folder / "in").mkdir(parents=True)
            (home / folder / "anchor.png").write_bytes(Photo(next(self.pictures)).data)
        for _ in range(5):
            self.add()
        library.index([home / folder for folder in FOLDERS], ["color"])
        self.tag()

    def pick(self):
        return self.chance.choice(sorted(self.photos))

    def place(self, *but):
        return self.chance.choice([p for name in NAMES if (p := self.home / name) not in but])

    def put(self, path, photo):
        """Whatever was there is lost."""
        if lost := self.photos.get(path):
            self.orphans |= dict.fromkeys(() if lost.edited else lost.tags, lost.data)
        self.photos[path] = photo

    def add(self):
        self.put(path := self.place(), photo := Photo(next(self.pictures)))
        path.write_bytes(photo.data)

    def copy(self):
        photo = self.photos[path := self.pick()]
        self.put(shutil.copyfile(path, self.place(path)), Photo(photo.picture, photo.edits))

    def move(self):
        path = self.pick()
        self.put(path.replace(self.place(path)), photo := self.photos.pop(path))
        photo.moved = True

    def move_by_copying(self):
        if not self.photos[path := self.pick()].edited:
            self.put(shutil.copyfile(path, self.place(path)), photo := self.photos.pop(path))
            path.unlink()
            photo.copied_away = True

    def edit(self):
        if not (photo := self.photos[path := self.pick()]).copied_away:
            photo.edits += (self.chance.choice(sorted(EDITS)),)
            photo.edited = True
            path.write_bytes(photo.data)

    def delete(self):
        if len(self.photos) > 3:
            self.put(path := self.pick(), None)
            del self.photos[path]
            path.unlink()

    def scan_part(self):
        self.library.index([self.home / self.chance.choice([*FOLDERS, "left/in", "right/in"])])

    def tag(self):
        self.check()
        for path in self.chance.sample(sorted(self.photos), min(3, len(self.photos))):
            self.library.tag(path, name := f"tag{next(self.numbers)}")
            self.photos[path].tags.add(name)
            self.picture_of[name] = self.photos[path].picture
        if len(self.photos) > 1:
            pair = self.chance.sample(sorted(self.photos), 2)
            self.library.not_duplicates(pair)
            self.pairs.append([self.photos[path] for path in pair])

    def hide_a_while(self):
        """By absence, by exclusion, or by damage."""
        self.check()
        folder, way = self.home / self.chance.choice(FOLDERS), self.chance.randrange(3)
        if way == 0:
            (folder / "in").rename(self.home / "away")
            self.library.index()
            (self.home / "away").rename(folder / "in")
        elif way == 1:
            self.library.index([folder], exclude=["in"])
            self.library.index([folder], exclude=[])
        else:
            (path := self.pick()).write_bytes(b"")
            self.library.index()
            path.write_bytes(self.photos[path].data)

    def check(self):
        for folder in self.chance.sample(FOLDERS, 2):
            self.library.index([self.home / folder])
        hits = {hit.path: hit for hit in self.library.browse(limit=99).hits}
        for path, photo in self.photos.items():
            assert {self.picture_of[tag] for tag in hits[path].tags} <= {photo.picture}
        for path, photo in self.photos.items():
            relatives = [p for p, other in self.photos.items() if other.picture == photo.picture]
            # Which of several files of one picture is the one that moved can't always be told.
            sure = len(relatives) == 1 or not (photo.moved or photo.copied_away)
            assert photo.tags <= {t for p in ([path] if sure else relatives) for t in hits[p].tags}
            if not sure:
                photo.tags &= set(hits[path].tags)
                self.pairs = [pair for pair in self.pairs if photo not in pair]
            photo.moved = photo.edited = photo.copied_away = False
        for tag, data in self.orphans.items():
            if any(photo.data == data for photo in self.photos.values()):
                assert any(tag in hit.tags for hit in hits.values())
        self.orphans = {}
        ids = {photo: hits[path].file for path, photo in self.photos.items()}
        with self.library._catalogue.reading() as db:
            kept = apart.kept_apart(db)
        for first, second in self.pairs:
            if first in ids and second in ids:
                assert tuple(sorted((ids[first], ids[second]))) in kept


@pytest.mark.parametrize("seed", range(SEEDS))
def test_tags_stay_with_their_pictures(tmp_path, seed):
    with OneThread() as library:
        life = Life(tmp_path, library, seed)
        steps = [life.add, life.copy, life.delete, life.tag, life.hide_a_while]
        steps += 2 * [life.move, life.move_by_copying, life.edit, life.scan_part]
        for step in life.chance.choices(steps, k=30):
            step()
        life.check()

"""What counts as an edit of a file, and so keeps its tags when it takes the file's name."""

import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from lookalike.ingest import edits
from tests.catalogue.looking import said
from tests.films import film, shot
from tests.pictures import poster, save
from tests.sounds import RATE, beats, melody, tone, write_sound

NOON = "2020:01:02 12:00:00"


@pytest.fixture
def keeps_tags(library, photos):
    """Whether a tag stays when the file that one function wrote is written by another."""

    def keeps_tags(name, before, after, features=("color",)):
        before(path := photos / name)
        library.index([photos], features)
        library.tag(path, "mine")
        after(path)
        assert library.index().changed == 1
        return library.tags() == {"mine": 1}

    return keeps_tags


def still(image, taken=None):
    return lambda path: save(image, path, taken=taken)


def captioned(image):
    image = image.copy()
    ImageDraw.Draw(image).text((10, 10), "Summer", "white", ImageFont.load_default(28))
    return image


def page(*seeds):
    """A line of random words for each seed."""
    image, font = Image.new("RGB", (600, 800), "white"), ImageFont.load_default(18)
    for line, chance in enumerate(map(random.Random, seeds)):
        words = ("".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 8))) for _ in range(9))
        ImageDraw.Draw(image).text((50, 60 + 30 * line), " ".join(words), "black", font)
    return image


@pytest.mark.parametrize(
    "edit",
    [
        lambda image: image.crop((100, 20, 260, 140)),
        lambda image: ImageOps.mirror(image.crop((0, 0, 200, 200))).rotate(90).resize((150, 150)),
        lambda image: image.rotate(7, Image.Resampling.BICUBIC),
        lambda image: ImageEnhance.Contrast(image.convert("L")).enhance(1.5),
        lambda image: ImageOps.expand(image, 30, "white"),
        captioned,
    ],
)
def test_an_edited_photo(keeps_tags, edit):
    assert keeps_tags("a.jpg", still(poster(1)), still(edit(poster(1))))


@pytest.mark.parametrize(
    ("before", "after", "kept"),
    [
        (still(poster(1), NOON), still(poster(2), NOON), False),
        (still(poster(1), NOON), still(poster(1), "2020:01:02 13:00:00"), True),
        (still(poster(1), NOON), still(captioned(poster(1)), "2020:01:02 12:00:01"), False),
        (still(page(*range(20))), still(page(*range(20, 40))), False),
        (still(page(*range(20))), still(page(*range(19), 99)), False),
        (still(page(*range(20))), still(page(*range(21))), True),
        (still(page(*range(20))), still(page(*range(20)).crop((30, 40, 560, 500))), True),
        (still(page()), still(page(1)), False),
    ],
    ids=["one time", "new date", "burst", "other page", "one form", "signed", "cropped", "blank"],
)
def test_photos_and_pages(keeps_tags, before, after, kept):
    assert keeps_tags("a.png", before, after) == kept


@pytest.mark.parametrize("when", ["before", "meanwhile", "later"])
def test_the_owner_gets_back_what_a_seeming_edit_took(library, photos, when):
    data = (path := save(poster(1), photos / "a.png")).read_bytes()
    owner = photos / "owner.png"
    if when == "before":
        owner.write_bytes(data)
    library.index([photos])
    library.tag(path, "mine")
    save(captioned(poster(1)), path)
    if when == "later":
        library.index()
    owner.write_bytes(data)
    library.index()
    assert said(library) == dict.fromkeys(["a.png", "owner.png"], (("mine",), {}))
    library.tag(owner, "mine", remove=True)
    owner.rename(photos / "moved.png")
    library.index()
    assert list(said(library)) == ["a.png"]


def test_forget_spares_the_unread_owner_of_what_a_seeming_edit_took(library, photos):
    data = (path := save(poster(1), photos / "a.png")).read_bytes()
    (second := photos.with_name("second")).mkdir()
    save(poster(2), second / "b.png")
    library.index([photos, second])
    library.tag(path, "mine")
    (second / "owner.png").write_bytes(data)
    save(captioned(poster(1)), path)
    library.index([photos])
    library.forget(photos)
    library.index()
    assert said(library) == {"owner.png": (("mine",), {})}


@pytest.mark.parametrize("name", ["a.png", "moved.png"])
def test_others_can_write_while_edits_are_judged(library, photos, monkeypatch, name):
    def is_edit(*pair, real=edits.is_edit):
        locked.append(library._catalogue._writer.is_locked)
        return real(*pair)

    locked, path = [], save(poster(1), photos / "a.png")
    library.index([photos])
    library.tag(path, "mine")
    save(captioned(poster(1)), path.rename(photos / name))
    monkeypatch.setattr(edits, "is_edit", is_edit)
    library.index()
    assert locked == [False] and list(said(library)) == [name]


@pytest.mark.parametrize("share", [0, 0.4, 0.8])
def test_a_half_written_jpeg(library, photos, share):
    whole = (path := save(poster(1), photos / "a.jpg")).read_bytes()
    library.index([photos])
    library.tag(path, "mine")
    path.write_bytes(whole[: int(share * len(whole))])
    library.index()
    assert library.tags() == {"mine": 1}
    save(ImageOps.mirror(poster(1)), path)
    library.index()
    assert library.tags() == {"mine": 1}


@pytest.mark.parametrize(
    ("before", "after", "feature", "kept"),
    [
        (melody(8, 1), 0.5 * melody(8, 1)[round(1.37 * RATE) :], "fingerprint", True),
        (melody(8, 1), melody(8, 2), "fingerprint", False),
        (beats(6, seed=0), beats(6, seed=0) * tone(6, 900), "fingerprint", False),
        (melody(8, 1), 0.5 * melody(8, 1), "color", True),
        (melody(8, 1), melody(8, 2), "color", False),
        (tone(3, 440), tone(3, 700), "color", False),
        (tone(3, 440), tone(3, 700), "fingerprint", False),
    ],
    ids=["trimmed", "other", "same rhythm", "quieter", "other waveform", "steady", "other pitch"],
)
def test_sounds(keeps_tags, before, after, feature, kept):
    writers = (lambda path, s=s: write_sound(path, np.float32(s)) for s in (before, after))
    assert keeps_tags("a.wav", *writers, [feature]) == kept


@pytest.mark.parametrize(("seeds", "kept"), [((2, 3), True), ((1, 4, 5), False)])
def test_films(keeps_tags, seeds, kept):
    def of(*seeds):
        return lambda path: film(path, *(shot(seed, 1.5) for seed in seeds))

    assert keeps_tags("a.mp4", of(1, 2, 3), of(*seeds)) == kept

"""Calibration, on the real model."""

import pytest
from PIL import Image, ImageDraw

from tests.conftest import InProcess
from tests.pictures import names, picture, save


@pytest.fixture(scope="module")
def drawings(real, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawings")
    for colour in ("red", "blue"):
        for shape, draw in (("circle", "ellipse"), ("square", "rectangle")):
            image = Image.new("RGB", (300, 300), "white")
            getattr(ImageDraw.Draw(image), draw)((60, 60, 240, 240), fill=colour)
            save(image, folder / f"{colour} {shape}.png")
    save(Image.new("L", (800, 1100), 250), folder / "blank.png")
    save(Image.new("RGB", (1, 1), "black"), folder / "dot.png")
    save(picture(1, (32, 1024)), folder / "strip.png")
    with InProcess(tmp_path_factory.mktemp("library")) as library:
        library.index([folder], ["semantic"])
        yield library, folder


@pytest.mark.parametrize("text", ["A Red Circle", "un cercle rouge", "ein roter Kreis"])
def test_text_in_several_languages(drawings, text):
    best = drawings[0].search(text)[0]
    assert best.path.name == "red circle.png" and best.good


@pytest.mark.parametrize("text", ["a submarine", "a dog on a beach", "snow", "a receipt"])
def test_absent_things_have_no_good_match(drawings, text):
    hits = drawings[0].search(text)
    assert len(hits) == 7 and not any(hit.good for hit in hits)


def test_text_and_an_example_together(drawings):
    library, folder = drawings
    for shape in ("circle", "square"):
        hits = library.search("blue", like=[folder / f"red {shape}.png"])
        assert names(hits)[0] == f"blue {shape}.png"


def test_a_blank_matches_only_itself(drawings):
    library, folder = drawings
    assert [hit.path.name for hit in library.search(like=folder / "blank.png") if hit.good] == [
        "blank.png"
    ]

"""Region codes, and the line from which a word's match is good."""

import numpy as np
import pytest
from PIL import Image

from lookalike.features.semantic import Semantic
from lookalike.models.siglip import Siglip
from lookalike.search.scorers.semantic import GOOD_LINE, good_line
from lookalike.store import contents
from tests.conftest import InProcess
from tests.pictures import fill
from tests.test_accuracy import shipped


@pytest.fixture
def scenes(real, photos):
    """Three scenes, and one of them again with a small cat in a corner."""
    for name in ("rocket.jpg", "coffee.png", "motorcycle_left.png"):
        scene = Image.open(shipped("skimage/data", name)).convert("RGB").resize((600, 450))
        scene.save(photos / f"{name}.jpg")
    scene.paste(Image.open(shipped("skimage/data", "chelsea.png")).resize((180, 120)), (410, 10))
    scene.save(photos / "corner.jpg")
    return photos


def test_a_small_thing_is_found_by_the_same_pass_of_the_model(scenes, tmp_path, monkeypatch):
    encode, encoded = Siglip.encode_images, []
    monkeypatch.setattr(
        Siglip, "encode_images", lambda *given: encoded.extend(given[1]) or encode(*given)
    )
    with InProcess(tmp_path / "library") as library:
        library.index([scenes], ["semantic"])
        hits = library.search("cat")
        assert [hit.path.name for hit in hits if hit.good] == ["corner.jpg"] and len(encoded) == 4
        assert [hit.score for hit in library.search("a cat")] == [hit.score for hit in hits]
        assert hits.notice is None


def test_a_library_without_codes_searches_as_before_and_gains_them(scenes, tmp_path, monkeypatch):
    description = "a small cat in the corner of a garage"
    with InProcess(tmp_path / "library") as library:
        with monkeypatch.context() as patch:
            patch.setattr(Semantic, "byproducts", ())
            library.index([scenes], ["semantic"])
        before, described = library.search("cat"), library.search(description)
        assert len(before) == 4 and before.coverage is None
        assert library.index().extracted == 4
        assert library.search("cat")[0].score > max(before[0].score, 0.5)
        assert library.search(description) == described


def test_values_are_read_by_their_place_among_the_items(library, photos):
    fill(photos, 2)
    library.index([photos], ["color"])
    with library._catalogue.reading() as db:
        [recipe] = contents.specs(db)
        first, second = (contents.value(db, item, recipe) for item in (1, 2))
        assert first != second
        assert contents.values_of(db, [2, 9, 1], recipe) == {0: second, 2: first}


def test_another_models_scores_are_said_to_be_uncalibrated(library, photos):
    fill(photos, 2)
    library.index([photos], ["semantic"])
    assert "calibrated" in library.search("cat").notice
    assert [feature.name for feature in library.features()] == ["semantic"]


@pytest.mark.parametrize("count", [100, 100_000])
def test_the_line_keeps_chance_out_and_lets_a_common_thing_in(count):
    chance = np.random.default_rng(0)
    by_chance = 0.02 + chance.exponential(0.038, count)  # the tail of absent words in real photos
    assert (by_chance >= good_line(by_chance, count)).sum() <= 1
    matches = np.r_[chance.normal(GOOD_LINE + 0.12, 0.05, count // 10), by_chance[count // 10 :]]
    good = matches >= good_line(matches, count)
    assert good[: count // 10].mean() >= 0.9 and good[count // 10 :].mean() < 0.02

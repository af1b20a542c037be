import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from lookalike.errors import UsageError
from lookalike.features import objects
from lookalike.matching.bindings import Link
from lookalike.models.detr import Detections
from lookalike.search.scorers import scene_phrases
from lookalike.search.scorers.scene import has_relation
from tests.conftest import InProcess
from tests.models.tiny import write_detr_checkpoint
from tests.pictures import save
from tests.videos import write_video

SIZE = (400, 300)
SKY, GRASS = (110, 160, 225), (80, 135, 55)
PAINT = {"person": (200, 0, 200), "dog": (255, 255, 255), "cat": (0, 0, 0), "orange": (250, 140, 0)}
LAYOUTS = {  # the top and bottom colours, and the objects
    "walk": (SKY, GRASS, {"dog": (40, 200, 70, 50), "person": (280, 90, 50, 170)}),
    "pets": (GRASS, SKY, {"cat": (90, 200, 50, 50), "person": (160, 90, 50, 170),
                          "dog": (210, 200, 70, 50)}),
    "fruit": (GRASS, GRASS, {"orange": (150, 100, 80, 80)}),
    "sunset": (PAINT["orange"], SKY, {}),
}  # fmt: skip


class PaintDetector:
    """Finds each class by its paint."""

    identity, labels = "paint", ("", *PAINT)

    @classmethod
    def open(cls, source, notify=None):
        return cls()

    def detect(self, images, side, threads):
        return [self.find(image) for image in images]

    def find(self, image):
        labels, boxes = [], []
        for label, paint in enumerate(PAINT.values(), 1):
            points = np.argwhere((np.asarray(image) == paint).all(axis=2))[:, ::-1]
            if 0 < len(points) < image.width * image.height / 4:
                labels.append(label)
                boxes.append([points.min(axis=0), np.ptp(points, axis=0) + 1])
        shares = (np.reshape(boxes, (-1, 2, 2)) / image.size).reshape(-1, 4)
        return Detections(np.array(labels), np.full(len(labels), 0.98), shares)


def draw(top, bottom, things):
    image = Image.new("RGB", SIZE, bottom)
    image.paste(top, (0, 0, SIZE[0], SIZE[1] // 2))
    for name, (x, y, width, height) in things.items():
        ImageDraw.Draw(image).rectangle((x, y, x + width - 1, y + height - 1), PAINT[name])
    return image


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    for name, layout in LAYOUTS.items():
        save(draw(*layout), folder / "photos" / f"{name}.png")
        save(ImageOps.mirror(draw(*layout)), folder / "photos" / f"{name}-mirror.png")
    with pytest.MonkeyPatch.context() as patch, InProcess(folder / "library") as library:
        patch.setattr(objects, "Detr", PaintDetector)
        library.index([folder / "photos"], features=["objects", "regions"])
    return folder


@pytest.fixture
def scenes(indexed, monkeypatch):
    monkeypatch.setattr(objects, "Detr", PaintDetector)
    with InProcess(indexed / "library") as library:
        yield library


def good(hits):
    return {hit.path.stem for hit in hits if hit.good}


def both(*names):
    return {name + side for name in names for side in ("", "-mirror")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dogs", both("walk", "pets")),
        ("a dog left of a person", {"walk", "pets-mirror"}),
        ("The dog is to the right of people.", {"walk-mirror", "pets"}),
        ("cat left of person left of dog", {"pets"}),
        ("person near dog and cat", both("pets")),
        ("dog adjacent to person", both("pets")),
        ("cat adjacent to person", set()),
        ("dog and person", both("walk", "pets")),
        ("dog near dog", set()),
        ("two dogs", set()),
        ("blue above green", both("walk")),
        ("#6ea0e1 below green", both("pets")),
        ("white left of magenta", {"walk", "pets-mirror"}),
        ("dog within green", both("walk")),
        ("dog within blue", both("pets")),
        ("green within dog", set()),
        ("orange", both("fruit")),
        ("orange above blue", both("sunset")),
        ("oranges within green", both("fruit")),
    ],
)
def test_planted_layouts_and_their_mirror_images(scenes, text, expected):
    hits = scenes.search(text)
    assert good(hits) == expected and len(hits) == 2 * len(LAYOUTS)


def test_the_first_thing_named_is_boxed(scenes):
    boxes = {hit.path.stem: hit.box for hit in scenes.search("dog left of person")}
    assert boxes["walk"] == pytest.approx((40, 200, 70, 50), abs=0.01)
    assert boxes["pets-mirror"] == pytest.approx((120, 200, 70, 50), abs=0.01)
    assert boxes["fruit"] is None
    hit = scenes.search("orange above blue")[0]
    assert hit.box == pytest.approx((0, 0, 400, 150), abs=5) and set(hit.explain) == {"regions"}


def test_misplaced_things_rank_above_other_things(scenes):
    hits = scenes.search("dog above person")
    assert not good(hits) and {hit.path.stem for hit in hits[:4]} == both("walk", "pets")


@pytest.mark.parametrize("feature", ["regions", "objects"])
def test_by_example(scenes, indexed, feature):
    walk = indexed / "photos" / "walk.png"
    hits = scenes.search(like=[walk], features=[feature])
    assert hits[0].path == walk and hits[0].score > 0.9 and hits[0].score > hits[1].score
    assert not good(hits) & both("fruit", "sunset")
    hits = scenes.search(like=[walk], box=(35, 195, 80, 60), features=[feature])
    assert good(hits) == both("walk", "pets")
    found = next(hit for hit in hits if hit.path.stem == "pets")
    assert found.box == pytest.approx((210, 200, 70, 50), abs=6)


def test_a_box_inside_one_region_stands_for_itself(scenes, indexed):
    sunset = indexed / "photos" / "sunset.png"
    hits = scenes.search(like=[sunset], box=(10, 10, 40, 40), features=["regions"])
    assert {hit.path.stem for hit in hits[:4]} == both("sunset", "fruit")
    assert hits[3].score > 2 * hits[4].score


@pytest.mark.parametrize(
    ("text", "features", "message"),
    [
        ("doggs", ["objects"], "Did you mean dog.*The classes are cat, dog, orange, person"),
        ("bleu", ["regions"], "Did you mean blue"),
        ("dog chasing cat", ["objects"], "The relations are left of, right of"),
        ("dog left of", ["objects"], "one on each side"),
        ("dog within green", ["objects"], "needs regions among"),
        ("dog", ["regions"], "needs objects among"),
        ("six dogs near cat", ["objects"], "up to 6 things"),
    ],
)
def test_text_that_cannot_be_read(scenes, text, features, message):
    with pytest.raises(UsageError, match=message):
        scenes.search(text, features=features)


@pytest.mark.parametrize(
    ("text", "terms", "links"),
    [
        ("hot-dog", ["hot dog"], []),
        ("x, y above z", ["x", "y", "z"], [(0, "above", 2), (1, "above", 2)]),
        ("w in x and y under z", ["w", "x", "y", "z"], [(0, "within", 1), (2, "below", 3)]),
        ("x beside two ys", ["x", "ys", "ys"], [(0, "near", 1), (0, "near", 2)]),
        ("dining table and sandwich", ["dining table", "sandwich"], []),
    ],
)
def test_phrases(text, terms, links):
    assert scene_phrases.parse(text) == (terms, [Link(*link) for link in links])
    assert has_relation(text) == bool(links)


def test_removed_pictures_and_later_ones(library, photos):
    for name in ("sunset", "walk"):
        save(draw(*LAYOUTS[name]), photos / f"{name}.png")
    library.index([photos], features=["regions"])
    (photos / "sunset.png").unlink()
    save(draw(*LAYOUTS["pets"]), photos / "pets.png")
    library.index([photos])
    assert good(library.search("blue above green")) == {"walk"}
    assert good(library.search("blue below green")) == {"pets"}
    with pytest.raises(UsageError, match=r"lookalike index --features \+objects"):
        library.search("dog")


def test_a_shot_is_boxed_in_its_whole_frame(library, photos):
    frame = ImageOps.expand(draw(*LAYOUTS["walk"]), (0, 50))  # black bars, which are cropped
    write_video(photos / "film.mp4", [frame] * 24)
    library.index([photos], features=["regions"])
    hit = library.search("white left of magenta")[0]
    assert hit.good and hit.start == 0 and hit.box == pytest.approx((40, 250, 70, 50), abs=9)


def test_other_text_goes_to_the_embedding(library, photos):
    save(draw(*LAYOUTS["walk"]), photos / "walk.png")
    library.index([photos], features=["semantic", "regions"])
    assert "regions" not in library.search("a walk in the park")[0].explain
    assert "regions" in library.search("blue above green")[0].explain


def test_a_text_search_loads_no_heavy_package(library, photos, tmp_path):
    model = write_detr_checkpoint(tmp_path / "detr")
    save(draw(*LAYOUTS["walk"]), photos / "walk.png")
    library.index([photos], features=[f"objects(model={model}, side=64)", "regions"])
    label = next(filter(None, objects.Objects(str(model)).labels))
    script = f"""
import sys, lookalike
assert lookalike.Library({str(library.path)!r}).search("{label} near green")
assert not {{"cv2", "sklearn", "scipy", "numba", "onnxruntime"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)

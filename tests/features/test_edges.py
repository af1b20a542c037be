import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from lookalike.errors import UsageError
from lookalike.features.base import MetricFeature, SketchMetric
from lookalike.features.edges import METHODS, Edges
from lookalike.media.picture import Picture
from tests.pictures import picture


def values(feature, images):
    return np.float32(feature.extract([Picture(image, image.size) for image in images]))


def corners(seed, centre=(160, 120), radius=100, wobble=0):
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    radii = radius * np.random.default_rng(seed).uniform(0.35, 1, (9, 1))
    points = centre + radii * np.c_[np.cos(angles), np.sin(angles)]
    return (points + np.random.default_rng(0).normal(0, wobble, (9, 2))).ravel().tolist()


def page(points, ground="white", **style):
    image = Image.new("RGB", (320, 240), ground)
    ImageDraw.Draw(image).polygon(points, **style)
    return image


def ask(metric, image):
    return metric.from_sketch(Picture(image, image.size))


@pytest.fixture(scope="module")
def rows():
    return values(Edges(), [page(corners(seed), "wheat", fill="teal") for seed in range(12)])


@pytest.mark.parametrize("elastic", [True, False])
@pytest.mark.parametrize("change", [Image.Image.copy, ImageOps.invert, ImageOps.mirror])
def test_a_drawing_finds_its_object_from_anywhere_on_the_page(rows, change, elastic):
    metric = Edges(elastic=elastic).metric(rows)
    for seed, centre, radius, width in (3, (70, 60), 50, 1), (7, (200, 130), 100, 4):
        drawing = page(corners(seed, centre, radius, wobble=1.5), outline="black", width=width)
        assert ask(metric, change(drawing)).argmin() == seed


def test_a_drawing_on_shaded_paper_finds_its_object(rows):
    drawing = np.asarray(page(corners(5), outline="black", width=2))
    shaded = np.uint8(drawing * np.linspace(0.6, 1, 320)[:, None])
    assert ask(Edges().metric(rows), Image.fromarray(shaded)).argmin() == 5


def test_a_drawing_of_a_scene_keeps_its_place_on_the_page():
    levels = 50, 120, 190
    scenes = [page([0, y, 320, y, 320, 240, 0, 240], "skyblue", fill="green") for y in levels]
    metric = Edges().metric(values(Edges(), scenes))
    horizons = [page([0, y, 320, y + 4], outline="black") for y in levels]
    assert [ask(metric, horizon).argmin() for horizon in horizons] == [0, 1, 2]


def test_blanks_and_paintings_are_not_judged(rows):
    metric = Edges().metric(rows)
    sunset = page([0, 150, 320, 130, 320, 240, 0, 240], "orange", fill="navy")
    ImageDraw.Draw(sunset).ellipse((200, 40, 260, 100), "yellow")
    blanks = Image.new("RGB", (1, 1)), Image.new("RGB", (90, 60), "white")
    for image in *blanks, sunset, page(corners(1), fill="red"), picture(0, (320, 240)):
        assert ask(metric, image) is None


@pytest.mark.parametrize("method", METHODS)
def test_an_example_finds_its_object_at_another_size_and_place(method):
    feature = Edges(method)
    images = [page(corners(seed), fill="teal") for seed in range(6)]
    found = values(feature, [*images, page(corners(4, (240, 70), 55), fill="teal")])
    assert feature.metric(found[:-1]).distances(found[-1]).argmin() == 4


@pytest.mark.parametrize("feature", [Edges(), Edges("thumbnail"), Edges(grid="1x3", bins=2)])
def test_any_picture_has_a_finite_value(feature):
    rule = Image.new("RGB", (9000, 40), "white")
    rule.paste("black", (5, 20, 8995, 21))
    images = [picture(0, size) for size in [(1, 1), (2, 3), (32, 1024), (900, 1)]]
    images += [rule, Image.new("RGB", (50, 50), "white")]
    found = values(feature, images)
    metric = feature.metric(found)
    assert np.isfinite(found).all() and np.isfinite(metric.distances(found[-1])).all()
    for image in images:
        answer = ask(metric, image)
        assert answer is None or np.isfinite(answer).all()


def test_the_recipe_names_only_what_decides_the_values(rows):
    assert isinstance(Edges(), MetricFeature) and isinstance(Edges().metric(rows), SketchMetric)
    assert Edges(distance="l1", elastic=False, weight=2).recipe == Edges().recipe
    others = [Edges("thumbnail"), Edges(grid="4x4"), Edges(bins=8), Edges(crop=False)]
    assert len({feature.recipe for feature in [Edges(), *others]}) == 5


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"method": "canny"}, "orientations"),
        ({"grid": "8"}, "1x1"),
        ({"grid": "33x2"}, "32x32"),
        ({"bins": 1}, "2 to 36"),
        ({"distance": "emd"}, "angle"),
    ],
)
def test_bad_settings_are_refused_with_good_ones(settings, advice):
    with pytest.raises(UsageError, match=advice):
        Edges(**settings)

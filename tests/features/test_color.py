import numpy as np
import pytest
from PIL import Image, ImageDraw

from lookalike import palette
from lookalike.errors import UsageError
from lookalike.features.base import MetricFeature, PaletteMetric, SketchMetric
from lookalike.features.color import BINS, METHODS, NORMALISATIONS, Color
from lookalike.media.picture import Picture
from tests.pictures import picture, poster

VARIANTS = [
    *(Color(method=name, distance=d) for name, m in METHODS.items() for d in m.distances),
    *(Color(space=space, distance="quadratic") for space in BINS),
    *(Color(normalise=name) for name in NORMALISATIONS),
    Color(space="lab", bins="4", grid="4x4", distance="emd"),
    Color(grid="2x2+1x3+1x1", fuzzy=False, best=4),
    Color(method="moments", space="grey", spatial=True),
    Color(method="correlogram", bins="3", grid="16x1"),
    Color(method="dominant", grid="2x2", colors=1),
]
SCENES = [picture(seed) for seed in range(4)]


def values(feature, *images):
    return np.float32(feature.extract([Picture(image, image.size) for image in images]))


def metric(*images):
    return Color().metric(values(Color(), *images))


def bands(*colors):
    """Equal bands from top to bottom, with a photograph's grain."""
    image = Image.new("RGB", (120, 120))
    for number, color in enumerate(colors):
        image.paste(color, (0, number * 120 // len(colors), 120, 120))
    grain = np.random.default_rng(0).normal(0, 6, (120, 120, 1))
    return Image.fromarray(np.uint8(np.clip(image + grain, 0, 255)))


@pytest.mark.parametrize("feature", VARIANTS, ids=lambda f: f"{f.recipe}-{f.distance}")
def test_every_variant_finds_a_resized_copy_and_takes_any_picture(feature):
    odd = [Image.new("RGB", (1, 1)), Image.new("RGB", (50, 50), "white"), picture(9, (32, 1024))]
    rows = values(feature, *SCENES, *odd)
    fitted = feature.metric(rows)
    found = fitted.distances(values(feature, SCENES[2].resize((300, 200)))[0])
    among = fitted.among(np.arange(len(rows)))
    assert np.isfinite(rows).all() and np.isfinite(found).all() and np.isfinite(among).all()
    assert found.argmin() == 2
    assert among.diagonal() == pytest.approx(0, abs=1e-3)
    assert np.isfinite(feature.metric(rows[:1]).distances(rows[1])).all()


def test_the_default_is_small_and_answers_every_kind_of_query():
    assert isinstance(Color(), MetricFeature)
    assert isinstance(metric(SCENES[0]), PaletteMetric)
    assert isinstance(metric(SCENES[0]), SketchMetric)
    assert values(Color(), SCENES[0]).size * 2 < 1280


def test_the_recipe_names_only_what_decides_the_values():
    same = Color(space="hsv", bins="8x4x4", distance="emd", best=2, weight=3, diffusion=False)
    assert same.recipe == Color().recipe
    others = [{}, {"fuzzy": False}, {"bins": "4"}, {"grid": "3x1"}, {"normalise": "gain"}]
    assert len({Color(**settings).recipe for settings in others}) == len(others)


def test_the_best_blocks_ignore_a_covered_half():
    scene = poster(0, (96, 96))
    covered = scene.copy()
    covered.paste("black", (0, 0, 48, 96))
    for best, alike in ((8, True), (9, False)):
        feature = Color(grid="4x4", best=best)
        rows = values(feature, scene, covered)
        assert (feature.metric(rows).distances(rows[0])[1] == 0) == alike


def test_earth_movers_distance_is_how_far_the_colours_move():
    feature = Color(method="dominant")
    rows = values(feature, *(Image.new("RGB", (9, 9), c) for c in ("black", "#777", "white")))
    assert feature.metric(rows).distances(rows[0]) == pytest.approx([0, 50, 100], abs=0.2)


def test_a_palette_needs_all_its_colours_roughly():
    navy, gold = "#141e5a", "#e6be28"
    both, *lacking = metric(
        bands(navy, gold, navy, "grey"), bands(navy), bands(gold, "skyblue"), bands("green", "red")
    ).from_palette(*palette.parse("navy, gold"))
    assert 0.5 < both <= 1 and max(lacking) < 0.25


@pytest.mark.parametrize(
    ("name", "like", "unlike"),
    [
        ("blue", "#2a55b8", "#8a35b8"),
        ("pink", "#e8aab8", "#d8d4d4"),
        ("yellow", "#ecd820", "#8cc040"),
    ],
)
def test_a_name_covers_its_duller_shades_but_not_its_neighbours(name, like, unlike):
    scores = metric(bands(like), bands(unlike)).from_palette(*palette.parse(name))
    assert scores[0] > 0.7 and scores[1] < 0.4


def test_one_colour_ranks_by_amount_and_a_share_by_nearness_to_it():
    fitted = metric(*(bands(*["red"] * n, *["white"] * (4 - n)) for n in range(5)))
    assert (np.diff(fitted.from_palette(*palette.parse("red"))) > 0).all()
    assert fitted.from_palette(*palette.parse("red:50%")).argmax() == 2


def test_a_painted_sketch_counts_only_its_paint():
    fitted = metric(bands("blue", "black"), bands("blue", "white"), bands("white", "blue"))
    sketch = Image.new("RGB", (300, 200), "white")
    sketch.paste("blue", (20, 10, 280, 90))
    ImageDraw.Draw(sketch).line((0, 150, 300, 180), "red", 2)
    found = fitted.from_sketch(Picture(sketch, sketch.size))
    assert found[0] == pytest.approx(found[1]) and found[0] < found[2] / 10


@pytest.mark.parametrize(
    ("paper", "ink"), [("white", "black"), ("white", "blue"), ("#ddd", "black")]
)
def test_a_line_drawing_is_left_to_other_features(paper, ink):
    sketch = Image.new("RGB", (300, 200), paper)
    ImageDraw.Draw(sketch).ellipse((40, 40, 260, 160), outline=ink, width=3)
    assert metric(SCENES[0]).from_sketch(Picture(sketch, sketch.size)) is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "mean"}, "histogram, correlogram"),
        ({"space": "cmyk"}, "grey, rgb"),
        ({"method": "moments", "distance": "chi2"}, "makes no sense.*l1, l2"),
        ({"method": "moments", "bins": "4"}, "bins is for method=histogram, correlogram"),
        ({"space": "grey", "bins": "4x4x4"}, "written as 32"),
        ({"bins": "0"}, "needs 2 bins"),
        ({"bins": "64"}, "32,768"),
        ({"bins": "16", "distance": "emd"}, "up to 512"),
        ({"grid": "4by4"}, "columns x rows"),
        ({"grid": "2x2", "best": 5}, "0 to 4"),
        ({"p": 0.0}, "above 0"),
    ],
)
def test_bad_settings_are_refused_with_what_is_allowed(settings, message):
    with pytest.raises(UsageError, match=message):
        Color(**settings)

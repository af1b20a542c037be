import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from lookalike.descriptors.bars import content_box
from lookalike.descriptors.fingerprint import COLUMNS, FLAT, ROWS, SAMPLE, samples, thumbnails
from lookalike.geometry import Box
from tests.pictures import poster

WHOLE = Box(0, 0, 1, 1)


def frames(x=0.0, y=0.0, bar=0):
    """Four posters inside bars that take these shares of the sides."""
    left, top, greys = round(512 * x), round(288 * y), []
    for seed in range(4):
        canvas = Image.new("L", (512, 288), bar)
        inside = poster(seed, (128, 72)).convert("L").resize((512 - 2 * left, 288 - 2 * top))
        canvas.paste(inside, (left, top))
        greys.append(np.asarray(canvas.reduce(4)))
    return np.array(greys)


def hashed(greys, box=WHOLE):
    return samples(np.zeros(len(greys)), greys, box)["hash"]


@pytest.mark.parametrize("bar", [0, 30])
@pytest.mark.parametrize(("x", "y"), [(0, 0), (0, 0.128), (0.125, 0), (0.34, 0), (0.2, 0.2)])
def test_bars_are_found_to_under_a_pixel(x, y, bar):
    assert content_box(frames(x, y, bar)) == pytest.approx((x, y, 1 - 2 * x, 1 - 2 * y), abs=0.008)


def test_subtitles_on_a_bar_are_not_picture():
    greys = frames(y=0.125)
    greys[:, 66:70, 30:100] = 200
    assert content_box(greys).y == pytest.approx(0.125, abs=0.008)


def test_dark_scenes_and_title_cards_have_no_bars():
    y, x = np.mgrid[-1:1:72j, -1:1:128j]
    spotlit = (frames() * np.exp(-8 * (x**2 + y**2))).astype(np.uint8)
    dark_sky, card = frames(), np.zeros((1, 72, 128), np.uint8)
    dark_sky[:, :20] = 0
    card[:, 30:40, 44:84] = 255
    for greys in (spotlit, dark_sky, card, card * 0, card[:0]):
        assert content_box(greys) == WHOLE


def test_thumbnails_are_area_means():
    greys = frames()
    fine = greys[:, 18:54, 32:].repeat(ROWS, axis=1).repeat(COLUMNS, axis=2)
    means = fine.reshape(4, ROWS, 36, COLUMNS, 96).mean(axis=(2, 4))
    assert thumbnails(greys, Box(0.25, 0.25, 0.75, 0.5)) == pytest.approx(means, abs=0.01)


def test_hashes_survive_tone_and_bars_and_tell_pictures_apart():
    plain, barred = hashed(frames()), frames(y=0.125)
    toned = (200 * (frames() / 255) ** 1.4 + 20).astype(np.uint8)
    assert np.bitwise_count(plain ^ hashed(toned)).max() <= 6
    assert np.bitwise_count(plain ^ hashed(barred, content_box(barred))).max() <= 6
    assert np.bitwise_count(plain ^ np.roll(plain, 1)).min() > 18


def test_flat_frames_are_marked():
    noise = np.random.default_rng(0).integers(0, 4, (3, 72, 128))
    assert (hashed((noise + np.array([0, 120, 250])[:, None, None]).astype(np.uint8)) == FLAT).all()


def test_no_frames_give_no_samples():
    described = samples(np.empty(0), frames()[:0], WHOLE)
    assert (described.dtype, len(described)) == (SAMPLE, 0)


def test_describing_and_arranging_import_only_numpy():
    code = "import sys, lookalike.indexes.sequences; assert not {'cv2', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

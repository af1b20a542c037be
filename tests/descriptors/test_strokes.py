import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from lookalike.descriptors.strokes import has_row_of_strokes

SIZE = (640, 360)


def foliage():
    noise = np.random.default_rng(0).integers(0, 200, SIZE[::-1], np.uint8)
    return Image.fromarray(noise).filter(ImageFilter.GaussianBlur(1))


def written(image, grey, font):
    ImageDraw.Draw(image).text((40, 260), "Meet me here", grey, ImageFont.load_default(font))
    return np.asarray(image)


@pytest.mark.parametrize("font", [12, 24, 64])
def test_a_subtitle_and_a_pale_slide_have_strokes(font):
    assert has_row_of_strokes(written(foliage(), 255, font))
    assert has_row_of_strokes(written(Image.new("L", SIZE, 255), 190, font))


def test_texture_bars_and_slivers_have_none():
    letterboxed = np.pad(foliage(), ((40, 40), (0, 0)))
    for grey in foliage(), letterboxed, Image.new("L", SIZE, 90), Image.new("L", (200, 1)):
        assert not has_row_of_strokes(np.asarray(grey))

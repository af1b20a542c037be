"""A copy with a small change of its own is not spare, and an enlargement is not the keeper."""

import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from tests.matching.test_confirming import confirmed, saved, with_noise
from tests.pictures import poster

FEATURES = ["keypoints", "fingerprint"]


def plated(text):
    image = poster(1, (500, 375))
    pen = ImageDraw.Draw(image)
    pen.rectangle((200, 150, 276, 172), "#e8e0c0")
    pen.text((204, 151), text, "#202020", ImageFont.load_default(16))
    return image


def test_a_much_reduced_copy_is_doubtful_only_with_another_digit():
    original = plated("AB 1380")
    honest, changed = (
        confirmed(original, saved(ImageOps.scale(image, 0.35, Image.Resampling.BILINEAR), 60))
        for image in (original, plated("AB 1330"))
    )
    assert honest.same and not honest.doubtful[1]
    assert not changed.same or changed.doubtful[1]


def test_an_enlargement_with_a_mark_too_fine_for_the_original_stays(library, photos):
    poster(5, (400, 300)).save(photos / "original.jpg", quality=90)
    large = ImageOps.scale(Image.open(photos / "original.jpg"), 3)
    large.save(photos / "plain.jpg", quality=92)
    for x in range(600, 612):  # stripes that average to what was there
        for y in range(450, 462):
            step = 40 if x % 2 else -40
            large.putpixel((x, y), tuple(level + step for level in large.getpixel((x, y))))
    large.save(photos / "marked.jpg", quality=92)
    library.index([photos], FEATURES)
    [group] = library.duplicates()
    assert len(group.paths) == 3 and group.paths[0].name == "original.jpg"
    assert library.extras(copies=True) == [photos / "plain.jpg"]


@pytest.mark.parametrize("scale", [1.1, 1.25, 1.4])
def test_only_an_enlargement_shows_the_blocks_of_the_smaller(scale):
    original = saved(with_noise(poster(5, (400, 320)), 0), 80)
    larger, smaller = (saved(ImageOps.scale(original, each), 92) for each in (scale, 1 / scale))
    assert confirmed(original, larger).detail.derived == (False, True)
    assert confirmed(original, smaller).detail.derived == (False, False)


def test_the_original_is_kept_before_a_slight_enlargement(library, photos):
    poster(1, (400, 300)).save(photos / "original.jpg", quality=85)
    ImageOps.scale(Image.open(photos / "original.jpg"), 1.2).save(photos / "b.jpg", quality=92)
    library.index([photos], FEATURES)
    [group] = library.duplicates()
    assert (group.paths[0].name, group.reasons) == ("original.jpg", ("not enlarged",))

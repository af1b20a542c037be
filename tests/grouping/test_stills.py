"""Planted copies and small changes, judged on their files."""

import io
import itertools

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from lookalike.grouping import comparing, stills
from lookalike.grouping.corpus import Corpus, Subset
from lookalike.grouping.links import Link
from lookalike.store import files
from lookalike.store.conditions import Condition
from tests.pictures import poster

FEATURES = ["keypoints", "fingerprint"]
SIZE = (640, 480)


@pytest.fixture
def judged(library, photos):
    """The link between two pictures or files' bytes, which must be found as candidates."""

    def judged(*pictures):
        photos.mkdir(exist_ok=True)
        for number, picture in enumerate(pictures):
            if isinstance(picture, bytes):
                (photos / f"{number}.jpg").write_bytes(picture)
            else:
                picture.save(photos / f"{number}.png", compress_level=1)
        library.index([photos], FEATURES)
        with library._searcher() as sources:
            corpus = Corpus([Subset(sources, Condition())])
            assert len(comparing.candidate_pairs(corpus)) == 1
            paths = [files.of_content(sources.db, int(c))[0].path for c in corpus.contents]
            return stills.judge(corpus, *np.argsort(paths).tolist())

    return judged


def jpeg(image, quality=90, **options):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality, **options)
    return file.getvalue()


@pytest.mark.parametrize(("size", "scale"), [((2400, 300), 1 / 3), ((200, 4000), 0.5)])
def test_a_long_picture_and_its_reduction_are_copies(judged, size, scale):
    long = poster(1, size)
    link = judged(long, jpeg(ImageOps.scale(long, scale), 80))
    assert (link.same, link.surrounds, link.finer) == (True, ("none", "none"), (True, False))


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_cut_off_jpeg_is_a_part_of_its_original(judged, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    whole = jpeg(poster(1, SIZE), exif=exif)
    link = judged(whole[: len(whole) * 2 // 3], whole)
    assert link.is_copy and link.surrounds == ("none", "picture")


def test_a_thin_strip_of_text_is_a_surround(judged):
    bare = poster(1, (640, 800))
    captioned = ImageOps.expand(bare, (0, 0, 0, 11), "white")
    ImageDraw.Draw(captioned).text((5, 800), "Grandmother, second from the left", "black")
    link = judged(bare, captioned)
    assert link.same and link.surrounds == ("none", "picture")


def test_an_original_is_finer_than_a_larger_copy_of_its_reduction(judged):
    original = poster(1, SIZE)
    link = judged(original, jpeg(ImageOps.scale(ImageOps.scale(original, 0.5), 3)))
    assert link.same and link.finer == (True, False)


def test_a_speck_that_no_thumbnail_shows_makes_pictures_only_similar(judged):
    first = poster(1, (1000, 750)).filter(ImageFilter.GaussianBlur(1))
    first.paste("grey", (690, 490, 710, 510))
    second = first.copy()
    second.paste("black", (700, 500, 702, 502))
    assert not judged(first, second).same


def test_finer_detail_follows_a_link_that_is_reversed_or_extended():
    for first, second in itertools.product(itertools.product(range(3), repeat=2), repeat=2):
        if first[1] == second[0]:  # each picture has a level of detail
            there, on = (Link(True, finer=(a > b, b > a)) for a, b in (first, second))
            assert there.reversed().finer == (first[1] > first[0], first[0] > first[1])
            truth = first[0] > second[1], second[1] > first[0]
            assert all(np.greater_equal(there.then(on).finer, truth))
    assert Link(True, finer=(True, False)).then(Link(True)).finer == (True, False)

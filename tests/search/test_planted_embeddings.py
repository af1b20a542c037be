"""Marks and sketches, on embeddings that are sums of planted directions."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from lookalike.features.edges import Edges
from lookalike.indexes.vectors import Centred, unit_rows
from lookalike.media.picture import Picture
from lookalike.search.scorers import sketches
from lookalike.search.scorers.rocchio import Rocchio

AXES = np.eye(64, dtype=np.float32)
HORSE, CARTOON, PHOTO, PAPER, CHAIR = AXES[:5]
OWN = AXES[5:]  # what sets each picture apart


def space_of(rows):
    rows = unit_rows(np.array(rows))
    vectors = SimpleNamespace(items=np.arange(len(rows)), dot=lambda some: some @ rows.T)
    return Centred(vectors, np.zeros(64, np.float32)), rows


@pytest.mark.parametrize("liked", [[], [11]])
@pytest.mark.parametrize(
    ("marked", "sunk"), [([0], [0, 12]), ([6], [6]), ([0, 1, 2], [0, 1, 2, 3, 4, 5, 12])]
)
def test_one_mark_sinks_its_copies_and_three_their_kind(liked, marked, sunk):
    horses = [HORSE + (CARTOON if n < 6 else PHOTO) + 0.8 * OWN[n] for n in range(12)]
    space, rows = space_of([*horses, horses[0] + 0.3 * OWN[12]])
    rocchio = Rocchio(space, list(rows[liked]), list(rows[marked]), [1] * len(liked))
    scores = np.full(13, 0.9, np.float32)
    assert np.flatnonzero(scores * np.exp(-rocchio.avoidance(scores)) < 0.5).tolist() == sunk


@dataclass(frozen=True)
class SeesPaper:
    is_imported = False
    recipe = "paper"

    def extract(self, pictures):
        return list(unit_rows(np.array([PAPER + 0.3 * OWN[n] for n in range(len(pictures))])))


def test_a_sketch_finds_its_subject_and_not_its_paper():
    photo, model, card = CHAIR + PHOTO, CHAIR + PAPER + OWN[9], PAPER + 0.3 * OWN[1]
    space, rows = space_of([photo, model, card, CHAIR + 1.5 * PAPER])
    assert rows[2] @ rows[3] > rows[0] @ rows[3]  # a plain cosine prefers the card
    cosines, factors = sketches.compare(SeesPaper(), space, [rows[3]])
    assert min(cosines[:2]) > 0.5 and abs(cosines[2]) < 0.01
    assert factors[:2].tolist() == [1, 1] and factors[2] < 0.25


def test_a_flat_picture_is_further_from_a_drawing_than_any_other():
    blank, line = (Image.new("RGB", (200, 200), "white") for _ in range(2))
    ImageDraw.Draw(line).line([(10, 100), (190, 110)], "black", 3)
    busy = Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 200, 3), "u1"))
    rows = Edges().extract([Picture(image, image.size) for image in (blank, busy)])
    to_blank, to_busy = Edges().metric(np.array(rows, "f4")).from_sketch(Picture(line, line.size))
    assert to_busy < to_blank

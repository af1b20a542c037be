"""Comparing a sketch with pictures by what it shows, and not as lines on white."""

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.features.base import VectorFeature
from lookalike.indexes.vectors import Centred, unit_rows
from lookalike.media.picture import Picture

LEAST_DIMENSIONS = 64  # a shorter vector has no directions to spare
UNRELATED = 0.25  # a cosine with a plain page up to which nothing is held against a picture
PAGE_SLOPE = 8.0

_embedded: dict[str, list[Array]] = {}  # the plain pages, by recipe


def compare(feature: VectorFeature, space: Centred, sketch: list[Array]) -> tuple[Floats, Floats]:
    """Each item's cosine with the sketch's subject, and a factor from 0 to 1 for its score.

    The subject is what remains of the sketch's direction without those of plain pages. The factor
    is low for what is more like such a page than like the sketch, however its lines may run.
    """
    drawn = space.directions(sketch)
    cosines = space.cosines(drawn).max(axis=0)
    if (pages := _pages(feature, space, drawn)) is None:
        return cosines, np.ones_like(cosines)
    excess = space.cosines(pages).max(axis=0) - np.maximum(cosines, UNRELATED)
    factors = np.exp(-PAGE_SLOPE * np.maximum(excess, 0))
    return space.cosines(_subject(drawn, pages)).max(axis=0), factors


def estimates(feature: VectorFeature, space: Centred, sketch: list[Array]) -> Floats:
    """Roughly the cosines that `compare` gives, from a first pass."""
    drawn = space.directions(sketch)
    if (pages := _pages(feature, space, drawn)) is not None:
        drawn = _subject(drawn, pages)
    return np.asarray(np.max([space.estimates(each, UNRELATED) for each in drawn], axis=0))


def _pages(feature: VectorFeature, space: Centred, drawn: Floats) -> Floats | None:
    if feature.is_imported or drawn.shape[1] < LEAST_DIMENSIONS:
        return None
    return space.directions(_page_vectors(feature))


def _subject(drawn: Floats, pages: Floats) -> Floats:
    medium = np.linalg.qr(pages.T)[0]
    return unit_rows(drawn - drawn @ medium @ medium.T)


def _page_vectors(feature: VectorFeature) -> list[Array]:
    from lookalike.descriptors.plain_pages import plain_pages

    if feature.recipe not in _embedded:
        pictures = [Picture(page, page.size) for page in plain_pages()]
        _embedded[feature.recipe] = feature.extract(pictures)
    return _embedded[feature.recipe]

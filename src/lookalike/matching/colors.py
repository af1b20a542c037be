"""How well pictures' colours agree with those asked for. All are in `color_spaces.oklab`."""

import numpy as np

from lookalike.arrays import Floats
from lookalike.matching.distances import l2, transport

AXES = np.array([0.6, 1.2, 1.2], np.float32)  # lightness counts half, as surfaces are lit unevenly
VIVID = 40  # the chroma at which more of it stops mattering
ALIKE = 16  # the difference at which a pixel counts as half of a colour
REACH = 20  # the distance over which two dominant colours overlap
TRACE = 1e-4  # of every colour in any picture, so that those that lack one are still in order


def difference(first: Floats, second: Floats) -> Floats:
    """The distance between (..., 3) colours, as loosely as a person names or paints them.

    Chroma levels off, as a photograph is seldom as vivid as a named colour, though a pale colour
    is still not grey.
    """
    gaps = loosened(first) - loosened(second)
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", gaps, gaps)), np.float32)


def overlap(first: Floats, second: Floats) -> Floats:
    """The overlap of (..., m, 4) dominant colours: pairs of shares, by a Gaussian of the gap."""
    squares = sum((first[..., :, None, c] - second[..., None, :, c]) ** 2 for c in range(3))
    kernel = np.exp(squares / (-2 * REACH**2))
    return np.asarray(np.einsum("...i,...ij,...j->...", first[..., 3], kernel, second[..., 3]))


def signature_emd(first: Floats, second: Floats) -> float:
    """Earth mover's distance between two pictures' dominant colours."""
    first, second = first.reshape(-1, 4), second.reshape(-1, 4)
    return transport(first[:, 3], second[:, 3], l2(first[:, :3], second[:, :3]))


def palette_scores(dominant: Floats, colors: Floats, shares: Floats) -> Floats:
    """(n,) scores, 0 to 1, of (n, m, 4) dominant colours for (k, 3) wanted ones and shares.

    A picture with a quarter of every share scores 0.5. Too much of a colour costs less.
    """
    counted = counted_as(loosened(dominant[..., :3]).reshape(-1, 3), colors, shares)
    found = counted.reshape(len(colors), *dominant.shape[:2]) * dominant[..., 3]
    return palette_fit(found.sum(axis=2), shares)


def counted_as(loose: Floats, colors: Floats, shares: Floats) -> Floats:
    """(k, n): how far each of n `loosened` colours counts as each of those wanted."""
    gaps = loose - loosened(colors)[:, None]
    likeness = np.exp2(-np.square(np.einsum("...i,...i->...", gaps, gaps) / ALIKE**2))
    # A colour that is like two of those wanted is divided between them, and not counted twice.
    claims = np.square(np.square(likeness)) * shares[:, None]
    return np.asarray(claims / (claims.sum(axis=0) + 1e-30) * likeness, np.float32)


def palette_fit(found: Floats, shares: Floats) -> Floats:
    """(n,) scores from the (k, n) shares that pictures have of the wanted colours."""
    ratios = found / shares[:, None] + TRACE
    fits = np.minimum(ratios, ratios**-0.5)
    return np.asarray((1 / fits).mean(axis=0) ** -0.5, np.float32)  # harmonic: all must be there


def layout_distances(layouts: Floats, painted: Floats, covered: Floats) -> Floats:
    """(n,) mean differences of (n, cells, 3) layouts from a painted one, where it has paint."""
    cells = covered > 0
    return np.asarray(
        difference(layouts[:, cells], painted[cells]) @ covered[cells] / covered.sum()
    )


def loosened(colors: Floats) -> Floats:
    """(..., 3) points whose Euclidean distance is the `difference`."""
    chromas = np.sqrt(colors[..., 1:2] ** 2 + colors[..., 2:] ** 2) / VIVID + 1e-6
    return (
        np.concatenate([colors[..., :1], colors[..., 1:] * (np.tanh(chromas) / chromas)], -1) * AXES
    )

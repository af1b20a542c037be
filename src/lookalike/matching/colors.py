"""How well pictures' colours agree with those asked for. All colours are CIELAB."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.matching.distances import l2, transport

Floats = NDArray[np.float32]

LIGHTNESS = 1.5  # CIE94's kL, raised from 1 as one surface is lit unevenly
ALIKE = 18  # the difference at which a pixel counts as half of a colour
REACH = 20  # CIELAB units over which two dominant colours overlap
TRACE = 1e-4  # of every colour in any picture, so that those that lack one are still in order


def difference(first: NDArray[Any], second: NDArray[Any]) -> Floats:
    """CIE94 between (..., 3) colours that broadcast, in its symmetric form.

    It forgives differences of chroma, as photographs are seldom as vivid as a named colour.
    """
    (l1, a1, b1), (l2, a2, b2) = np.moveaxis(first, -1, 0), np.moveaxis(second, -1, 0)
    c1, c2 = np.sqrt(a1 * a1 + b1 * b1), np.sqrt(a2 * a2 + b2 * b2)
    chroma, hue_squared = np.sqrt(c1 * c2), np.maximum(2 * (c1 * c2 - a1 * a2 - b1 * b2), 0)
    squares = (
        ((l1 - l2) / LIGHTNESS) ** 2
        + ((c1 - c2) / (1 + 0.045 * chroma)) ** 2
        + hue_squared / (1 + 0.015 * chroma) ** 2
    )
    return np.asarray(np.sqrt(squares), np.float32)


def overlap(first: Floats, second: Floats) -> Floats:
    """Between (..., m, 4) dominant colours: each pair's shares, times a Gaussian of their gap."""
    squares = sum((first[..., :, None, c] - second[..., None, :, c]) ** 2 for c in range(3))
    kernel = np.exp(squares / (-2 * REACH**2))
    return np.asarray(np.einsum("...i,...ij,...j->...", first[..., 3], kernel, second[..., 3]))


def signature_emd(first: Floats, second: Floats) -> float:
    """Earth mover's distance between two pictures' dominant colours, in CIELAB units."""
    first, second = first.reshape(-1, 4), second.reshape(-1, 4)
    return transport(first[:, 3], second[:, 3], l2(first[:, :3], second[:, :3]))


def palette_scores(dominant: Floats, colors: Floats, shares: Floats) -> Floats:
    """(n,) from 0 to 1, for (n, m, 4) dominant colours and (k, 3) wanted ones with (k,) shares.

    A picture with a quarter of every share scores 0.5. Too much of a colour costs less.
    """
    likeness = np.exp2(
        -((np.array([difference(dominant[..., :3], c) for c in colors]) / ALIKE) ** 3)
    )
    # A colour that is like two of those wanted is divided between them, and not counted twice.
    claims = likeness**4 * shares[:, None, None]
    found = (claims / (claims.sum(axis=0) + 1e-30) * likeness * dominant[..., 3]).sum(axis=2)
    ratios = found / shares[:, None] + TRACE
    fits = np.minimum(ratios, ratios**-0.5)
    return np.asarray((1 / fits).mean(axis=0) ** -0.5, np.float32)  # harmonic: all must be there


def layout_distances(layouts: Floats, painted: Floats, covered: Floats) -> Floats:
    """(n,) mean differences of (n, cells, 3) layouts from a painted one, where it has paint."""
    cells = covered > 0
    return np.asarray(
        difference(layouts[:, cells], painted[cells]) @ covered[cells] / covered.sum()
    )

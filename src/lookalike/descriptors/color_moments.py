"""Statistics of a picture's colours."""

from itertools import combinations_with_replacement

import numpy as np

from lookalike.arrays import Array, Floats


def moments(pixels: Array, order: int = 3, mixed: bool = True, spatial: bool = False) -> Floats:
    """The means of (h, w, c) channels, then their central moments up to this order.

    Stricker and Orengo, "Similarity of color images", 1995: a moment of order k is given as its
    signed kth root, in the channels' own units. `mixed` adds the moments between channels, such as
    covariances, and `spatial` those of channels with x and y, which run from 0 to 1.
    """
    height, width, count = pixels.shape
    ys, xs = np.indices((height, width)) + 0.5
    values = np.array([*np.moveaxis(pixels, 2, 0), xs / width, ys / height]).reshape(count + 2, -1)
    means = values.mean(axis=1)
    centred, result = values - means[:, None], list(means[:count])
    for degree in range(2, order + 1):
        for term in combinations_with_replacement(range(count + 2 * spatial), degree):
            colors = {variable for variable in term if variable < count}
            if len(colors) == 1 or (colors and mixed):
                moment = centred[list(term)].prod(axis=0).mean()
                result.append(np.sign(moment) * abs(moment) ** (1 / degree))
    return np.array(result, np.float32)

"""From where a model is seen. This is apart so that matching views need not load a renderer."""

import itertools

import numpy as np

# One of each opposite pair of a cube's faces, edges and corners.
DIRECTIONS = np.array([d for d in itertools.product((1, 0, -1), repeat=3) if d > (0, 0, 0)])

"""Rows of upright strokes: a sign of writing that is far cheaper than a text detector."""

import cv2
import numpy as np
from numpy.typing import NDArray

OCTAVES = 4  # so that letters may be up to a fifth of a frame high
LENGTH, HEIGHT = 64, 13  # pixels of an octave: about a word, and more than a line is high
CLEAR = 12  # grey levels of gradient by which a row stands out in any picture
FAINT, PLAIN = 2, 10  # in a plain one: the least, and its least ratio to the mean gradient


def has_row_of_strokes(grey: NDArray[np.uint8]) -> bool:
    """Whether some level band has more edges, both rising and falling, than lie above and below.

    Foliage has as many edges as a subtitle has, but they form no band.
    """
    for _ in range(OCTAVES):
        if min(grey.shape) < HEIGHT:
            break
        left, right = grey[:, :-2], grey[:, 2:]
        rising, falling = cv2.subtract(right, left), cv2.subtract(left, right)
        edges = cv2.min(cv2.blur(rising, (LENGTH, 3)), cv2.blur(falling, (LENGTH, 3)))
        bands = cv2.morphologyEx(edges, cv2.MORPH_TOPHAT, np.ones((HEIGHT, 1), np.uint8))
        if bands.max() >= np.clip(PLAIN * cv2.mean(edges)[0], FAINT, CLEAR):
            return True
        grey = np.asarray(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return False

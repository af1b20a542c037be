"""From a detector's guesses to a short list of objects."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MOST = 100
LEAST_SCORE = 0.001
REPEAT_OVERLAP = 0.7


@dataclass(frozen=True)
class Detections:
    """The objects in one picture, best first. One box may be listed under several classes."""

    labels: NDArray[np.int64]
    """(k,) indexes of classes."""
    scores: NDArray[np.float32]
    """(k,) probabilities. Those far below a half are only good for ranking pictures."""
    boxes: NDArray[np.float32]
    """(k, 4): x, y, width and height, as shares of the picture, and inside it."""

    @classmethod
    def select(cls, scores: NDArray[np.float32], centred: NDArray[np.float32]) -> "Detections":
        """The best of (guesses, classes) scores, for boxes given by their centres and sizes.

        A guess is a repeat, and is dropped, if a better one of its class has much the same box.
        """
        centres, halves = centred[:, :2], centred[:, 2:] / 2
        starts, ends = np.array([centres - halves, centres + halves], np.float32).clip(0, 1)
        repeats = _overlaps(starts, ends) > REPEAT_OVERLAP
        left = scores.copy()
        chosen: list[tuple[int, int]] = []
        while len(chosen) < MOST and left.max() >= LEAST_SCORE:
            guess, label = divmod(int(left.argmax()), left.shape[1])
            chosen.append((guess, label))
            left[guess, label] = left[repeats[guess], label] = 0
        guesses, labels = np.array(chosen, np.int64).reshape(-1, 2).T
        return cls(labels, scores[guesses, labels], np.hstack([starts, ends - starts])[guesses])


def _overlaps(starts: NDArray[np.float32], ends: NDArray[np.float32]) -> NDArray[np.float32]:
    """Intersection over union, for each pair of boxes."""
    sides = np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)
    shared = sides.clip(min=0).prod(axis=2)
    areas = shared.diagonal()
    return np.asarray(shared / np.maximum(areas[:, None] + areas - shared, 1e-12), np.float32)

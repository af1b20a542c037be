"""How the camera and the objects in front of it move."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array

NAMES = ("pan x", "pan y", "zoom", "roll", "shake", "object x", "object y", "object speed")
STEP = 0.12  # seconds between the two frames of a pair
MOST_PAIRS = 16
MOVING = 0.5  # pixels off the camera's motion from which a point is on an object
RETURN = 0.5  # pixels from its start within which a point must end, when it is tracked back


def motion(times: NDArray[np.float64], greys: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The values in NAMES for (n, height, width) frames of one shot.

    Corners are tracked between pairs of frames (Lucas and Kanade, 1981). The similarity that most
    follow is the camera's motion, as it shows in the picture, and what remains is the objects'.
    Speeds are in frame sides a second; zoom is a logarithm and roll in radians, each a second.
    """
    later = np.searchsorted(times, times + STEP)
    firsts = np.flatnonzero(later < len(times))
    count = min(len(firsts), MOST_PAIRS, round(2 + 2 * np.ptp(times)))
    chosen = firsts[np.linspace(0, len(firsts) - 1, count).astype(int)]
    measured = ((_between(greys[i], greys[later[i]]), times[later[i]] - times[i]) for i in chosen)
    rates = np.array([change / seconds for change, seconds in measured if change is not None])
    if not len(rates):
        return np.zeros(len(NAMES), np.float32)
    shake = np.linalg.norm(rates[:, :2].std(axis=0))
    return np.insert(rates.mean(axis=0), NAMES.index("shake"), shake).astype(np.float32)


def _between(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.float64] | None:
    corners = cv2.goodFeaturesToTrack(first, 60, 0.01, 6)
    if corners is None:
        return None
    # In a flash, a blur or a fast move, the tracker reports success for points that it has lost.
    moved, found = _tracked(first, second, corners)
    back, found_again = _tracked(second, first, moved)
    tracked = found & found_again & (np.linalg.norm(back - corners, axis=2).ravel() < RETURN)
    sides = np.array(first.shape[::-1], np.float32)
    if tracked.sum() < 6:
        return None
    source, target = (points.reshape(-1, 2)[tracked] - sides / 2 for points in (corners, moved))
    camera, _ = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=MOVING)
    if camera is None:
        return None
    rest = target - source @ camera[:, :2].T - camera[:, 2]
    rest = rest * (np.linalg.norm(rest, axis=1, keepdims=True) > MOVING) / sides
    turn = np.log(complex(camera[0, 0], camera[1, 0]) or 1)
    speed = np.linalg.norm(rest, axis=1).mean()
    return np.array([*camera[:, 2] / sides, turn.real, turn.imag, *rest.mean(axis=0), speed])


def _tracked(first: Array, second: Array, points: Array) -> tuple[Array, Array]:
    """Where (n, 1, 2) points have gone, and which of them were found."""
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, points, points.copy(), winSize=(11, 11), maxLevel=2
    )
    return moved, found.ravel() > 0

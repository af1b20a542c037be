import cv2
import numpy as np
import pytest

from lookalike.descriptors.motion import motion


def texture(seed, width):
    noise = np.random.default_rng(seed).standard_normal((72, width))
    return cv2.normalize(
        cv2.GaussianBlur(noise, (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U
    )


@pytest.mark.parametrize("seed", range(3))
def test_frames_that_cannot_be_tracked_add_no_motion(seed):
    times, scene = np.arange(24) / 8, texture(seed, 160)
    greys = np.array([scene[:, n : n + 128] for n in range(len(times))])
    greys[8:14] = [texture(100 * seed + n, 128) for n in range(8, 14)]  # as in an explosion
    assert motion(times, greys) == pytest.approx([-8 / 128, 0, 0, 0, 0, 0, 0, 0], abs=0.01)

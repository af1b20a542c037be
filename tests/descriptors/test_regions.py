import cv2
import numpy as np
import pytest

from lookalike.descriptors import patches
from lookalike.descriptors.harris import harris_affine
from lookalike.descriptors.mser import stable_regions
from lookalike.descriptors.sift import UNIT, difference_of_gaussians

SIDE = 400
MOST = 500

each_detector = pytest.mark.parametrize("detect", [stable_regions, harris_affine])


def scene(seed=0):
    """Overlapping triangles, which have both corners and flat regions."""
    rng = np.random.default_rng(seed)
    grey = np.full((SIDE, SIDE), 128, np.uint8)
    for _ in range(500):
        corners = rng.uniform(0, SIDE, 2) + rng.uniform(-22, 22, (3, 2))
        cv2.fillPoly(grey, [corners.astype(np.int32)], int(rng.integers(256)), cv2.LINE_AA)
    return cv2.GaussianBlur(grey, (0, 0), 0.8)


def turn(angle):
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def correct_matches(detect, linear):
    """Frames in the scene and in its warp about the centre that match, and rightly."""
    grey, middle = scene(), np.full(2, (SIDE - 1) / 2)
    warp = np.column_stack([linear, middle - linear @ middle])
    first = detect(grey, MOST)
    second = detect(cv2.warpAffine(grey, warp, (SIDE, SIDE), borderValue=128), MOST)
    pairs = cv2.BFMatcher().knnMatch(first.descriptors, second.descriptors, k=2)
    rows = np.array([(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < 0.8 * b.distance])
    before, after = first.frames[rows[:, 0]], second.frames[rows[:, 1]]
    expected = (before[:, :2] - SIDE / 2) @ linear.T + SIDE / 2
    right = np.linalg.norm(expected - after[:, :2], axis=1) < 3
    return before[right], after[right]


@each_detector
@pytest.mark.parametrize(
    "linear",
    [0.7 * turn(0.6), 1.4 * turn(-2.0), turn(1.0) @ np.diag([1.2, 0.7])],
    ids=["smaller", "larger", "tilted"],
)
def test_frames_follow_a_planted_transform(detect, linear):
    before, after = correct_matches(detect, linear)
    assert len(before) >= 40
    growth = after[:, 2] / before[:, 2] / np.sqrt(np.linalg.det(linear))
    assert np.median(np.abs(np.log(growth))) < 0.1
    x, y = linear @ [np.cos(before[:, 3]), np.sin(before[:, 3])]
    assert np.median(np.abs(np.angle(np.exp(1j * after[:, 3]) / (x + 1j * y)))) < 0.1


@each_detector
def test_a_strong_tilt_leaves_more_matches_than_dog_has(detect):
    tilt = turn(0.4) @ np.diag([1.25, 0.5])
    baseline, _ = correct_matches(difference_of_gaussians, tilt)
    assert len(correct_matches(detect, tilt)[0]) > max(20, 2 * len(baseline))


@each_detector
@pytest.mark.parametrize(("ink", "paper"), [(30, 220), (220, 30)])
def test_a_planted_ellipse_is_found_once_with_its_area(detect, ink, paper):
    grey = np.full((200, 240), paper, np.uint8)
    cv2.ellipse(grey, (130, 90), (20, 10), 30, 0, 360, ink, cv2.FILLED)
    radius = np.sqrt((grey == ink).sum() / np.pi)
    frames = detect(grey, MOST).frames
    central = frames[np.linalg.norm(frames[:, :2] - [130.5, 90.5], axis=1) < 1]
    assert central[:, 2] == pytest.approx([np.sqrt(2) * radius], rel=0.1)


def test_a_round_region_is_described_as_dog_describes_it():
    grey = scene()
    dog = difference_of_gaussians(grey, 200)
    circles = patches.Regions(dog.frames[:, :2] - 0.5, dog.frames[:, 2, None, None] / 2 * np.eye(2))
    ours = patches.describe(patches.pyramid(grey), circles)
    # DoG also reports a point's lesser orientations, which have no counterpart here.
    aligned = np.cos(ours.frames[:, 3] - dog.frames[:, 3]) > np.cos(0.1)
    assert aligned.mean() > 0.6
    gaps = np.linalg.norm(ours.descriptors.astype(float) - dog.descriptors, axis=1)
    assert np.median(gaps[aligned]) < 0.15 * UNIT


@each_detector
def test_points_are_well_formed_repeatable_and_best_first(detect):
    grey = scene()
    grey[:, SIDE // 2 :] = 96 + grey[:, SIDE // 2 :] // 4
    points, again, few = detect(grey, MOST), detect(grey, MOST), detect(grey, 20)
    assert (points.frames.dtype, points.descriptors.dtype) == (np.float32, np.uint8)
    assert np.array_equal(points.frames, again.frames)
    assert np.array_equal(points.descriptors, again.descriptors)
    assert np.linalg.norm(points.descriptors, axis=1) == pytest.approx(UNIT, rel=0.02)
    assert ((points.frames >= 0) & (points.frames <= [SIDE, SIDE, np.inf, 2 * np.pi])).all()
    assert 10 <= len(few) <= 20
    assert few.frames == pytest.approx(points.frames[: len(few)], abs=0.01)
    assert (few.frames[:, 0] < SIDE / 2 + 10).all()


@each_detector
@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 300), (300, 7), (8, 8), (9, 40), (90, 120)])
def test_blank_and_tiny_pictures(detect, shape):
    for shade in (0, 128, 255):
        points = detect(np.full(shape, shade, np.uint8), MOST)
        assert (points.frames.shape, points.descriptors.shape) == ((0, 4), (0, 128))
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    assert np.isfinite(detect(noise, MOST).frames).all()


@each_detector
def test_a_strip_too_long_for_remap(detect):
    grey = np.full((24, patches.LONGEST + 100), 200, np.uint8)
    cv2.circle(grey, (patches.LONGEST + 50, 12), 4, 20, cv2.FILLED)
    assert detect(grey, MOST).frames[0, :2] == pytest.approx([patches.LONGEST + 50.5, 12.5], abs=1)

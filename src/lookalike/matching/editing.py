"""Whether one picture or sound is an edit of another, judged from what a library stores of them.

This is more lenient than the test for copies, as an edit may retouch a part or write on it.
Pictures are uint8 RGB thumbnails, (h, w, 3).
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from lookalike.arrays import Array
from lookalike.matching import registration
from lookalike.matching.outlines import Matrix
from lookalike.matching.registration import WHOLE, Pixels, grey_of, slopes

SIDE = 256
WINDOW = 13  # pixels across the patches that are compared
FAINT = 1.5  # grey levels a pixel: a lesser slope may be only compression
AGREEING, CONTRADICTING = 0.65, 0.2  # correlations of two patches' slopes
LEAST_AGREEMENT = 0.8  # share of patches
LEAST_ON_PAPER = 0.55  # a thumbnail blurs small print into noise
MOST_CONTRADICTION = 0.005  # share on paper, as pages of one form differ in only a few places
LEAST_INLIERS = 6
FRAMES_TRIED = 5
PEAKS_TRIED = 1500
LEAST_PEAKS = 10
LEAST_SHARED_PEAKS = 0.3
LEAST_WAVEFORM_CORRELATION = 0.9


def are_equal(first: Pixels, second: Pixels) -> bool:
    return first.shape == second.shape and bool(cv2.absdiff(first, second).max() <= 4)


def same_picture(first: Pixels, second: Pixels, zoom: float = 1.0) -> bool:
    """Whether they show one picture, however it was cropped, turned, mirrored or toned.

    `zoom` is how much larger a thing is in the second, if the edit did not resize the picture.
    """
    if are_equal(first, second):
        return True
    if first.shape == second.shape:
        rows = max(min(_decoded_rows(first), _decoded_rows(second)), 1)
        first, second = first[:rows], second[:rows]
    return any(_agree(*alignment) for alignment in _alignments(first, second, zoom))


def same_frames(first: Sequence[Pixels], second: Sequence[Pixels], zoom: float) -> bool:
    """Whether at least half the pages or key frames of the shorter are in the longer."""
    if len(first) > len(second):
        return same_frames(second, first, 1 / zoom)
    outlines = np.array([_outline(frame) for frame in second])
    found = []
    for place in np.unique(np.linspace(0, len(first) - 1, FRAMES_TRIED).astype(int)):
        likeliest = np.argsort(-outlines @ _outline(first[place]))[:2]
        others = dict.fromkeys([*likeliest, place])  # a crop changes the outline, not the place
        found.append(any(same_picture(first[place], second[other], zoom) for other in others))
    return 2 * sum(found) >= len(found)


def same_peaks(first: Array, second: Array) -> bool:
    """Whether, at some offset, many spectrogram peaks of the shorter sound are in the longer."""
    shorter, longer = sorted((first, second), key=len)
    tried = shorter[:: len(shorter) // PEAKS_TRIED + 1]
    ticks = {bin_: longer["tick"][longer["bin"] == bin_] for bin_ in np.unique(tried["bin"])}
    offsets = np.concatenate([ticks[peak["bin"]].astype(int) - int(peak["tick"]) for peak in tried])
    if not len(offsets):
        return False
    votes = np.convolve(np.bincount(offsets - offsets.min()), [1, 1])  # a cut falls between ticks
    return bool(votes.max() >= max(LEAST_SHARED_PEAKS * len(tried), LEAST_PEAKS))


def same_waveform(first: Sequence[Pixels], second: Sequence[Pixels]) -> bool:
    """Whether the drawn windows of two sounds rise and fall together. Steady ones never do."""
    ours, theirs = (
        np.array(
            [grey_of(window).mean(axis=0) for window in windows[: min(len(first), len(second))]]
        )
        for windows in (first, second)
    )
    ours, theirs = (heights - heights.mean(axis=1, keepdims=True) for heights in (ours, theirs))
    steady = 3.0**2  # grey levels
    spread = np.sqrt(max(ours.var(), steady) * max(theirs.var(), steady))
    return bool((ours * theirs).mean() >= LEAST_WAVEFORM_CORRELATION * spread)


def _decoded_rows(picture: Pixels) -> int:
    """The rows clear of the grey with which a half-written JPEG ends."""
    filler = np.abs(picture.astype(int) - 128).mean(axis=(1, 2)) <= 3
    missing = int(filler[::-1].argmin())
    return len(picture) - missing - 8 if missing else len(picture)


def _alignments(
    first: Pixels, second: Pixels, zoom: float
) -> Iterator[tuple[Pixels, Pixels, Matrix]]:
    """Ways to lay a turn or mirroring of one picture over the other, the cheapest first."""
    turns = [np.ascontiguousarray(np.rot90(first, quarters)) for quarters in range(4)]
    mirrored = [np.ascontiguousarray(turn[:, ::-1]) for turn in turns]
    for view in (*turns, *mirrored):
        yield view, second, np.eye(3)
    for view in (first, mirrored[0]):
        if (matrix := _by_keypoints(grey_of(view), grey_of(second))) is not None:
            yield view, second, matrix
    for view in (*turns, *mirrored):
        if (matrix := _by_sliding(grey_of(second), grey_of(view), 1 / zoom)) is not None:
            yield second, view, matrix
    for view in turns:
        if (matrix := registration.register(view, second)) is not None:
            yield view, second, matrix


def _by_keypoints(first: Pixels, second: Pixels) -> Matrix | None:
    """The shift, rotation and scaling between two grey pictures."""
    (ours, our_descriptors), (theirs, their_descriptors) = map(_keypoints, (first, second))
    if min(len(ours), len(theirs)) < LEAST_INLIERS:
        return None
    nearest = cv2.BFMatcher().knnMatch(our_descriptors, their_descriptors, k=2)
    pairs = {a.trainIdx: a.queryIdx for a, b in nearest if a.distance < 0.8 * b.distance}
    if len(pairs) < LEAST_INLIERS:
        return None
    affine, inliers = cv2.estimateAffinePartial2D(ours[[*pairs.values()]], theirs[[*pairs]])
    if affine is None or inliers.sum() < LEAST_INLIERS:
        return None
    return _refined(first, second, affine)


def _by_sliding(part: Pixels, whole: Pixels, zoom: float) -> Matrix | None:
    """The place of a crop whose scale is known. Small print has too few keypoints to find it."""
    size = np.rint(np.multiply(part.shape, zoom)).astype(int)
    if (size > whole.shape).any() or size.min() < 4 * WINDOW:
        return None
    patch = cv2.resize(part, (size[1], size[0]), interpolation=cv2.INTER_AREA)
    x, y = cv2.minMaxLoc(cv2.matchTemplate(whole, patch, cv2.TM_CCOEFF_NORMED))[3]
    return _refined(part, whole, np.array([[zoom, 0, x], [0, zoom, y]]))


def _refined(first: Pixels, second: Pixels, affine: Array) -> Matrix:
    """The matrix between unit squares, from a rough (2, 3) one between pixels."""
    ours, theirs = (np.diag([grey.shape[1], grey.shape[0], 1]) for grey in (first, second))
    matrix = np.linalg.inv(theirs) @ np.vstack([affine, [0, 0, 1]]) @ ours
    return registration.refine(first, second, matrix, (WHOLE, WHOLE), sides=(SIDE,))


def _keypoints(grey: Pixels) -> tuple[Array, Array]:
    """SIFT's (n, 2) places, from the picture's corner, and (n, 128) descriptors."""
    sift = cv2.SIFT.create(nfeatures=800, contrastThreshold=0.01)
    points, descriptors = sift.detectAndCompute(grey, None)
    return np.array([point.pt for point in points], np.float32) + 0.5, descriptors


def _agree(first: Pixels, second: Pixels, matrix: Matrix) -> bool:
    """Whether most patches that have detail in both pictures have the same detail."""
    pair = registration.overlay(first, second, matrix, (WHOLE, WHOLE), SIDE)
    if pair is None:
        return False
    ours, theirs = (grey_of(picture).astype(np.float32) for picture in (pair.first, pair.second))
    # Each direction alone: any two pages of text agree across their lines, but not along them.
    directions = zip(slopes(ours), slopes(theirs), strict=True)
    found = [c for both in directions if (c := _correlations(*both, pair.inside)) is not None]
    if not found:
        return False
    agreement = min(float(np.mean(each > AGREEING)) for each in found)
    contradiction = max(float(np.mean(each < CONTRADICTING)) for each in found)
    if all(_is_paper(grey[pair.inside]) for grey in (ours, theirs)):
        return agreement >= LEAST_ON_PAPER and contradiction <= MOST_CONTRADICTION
    return agreement >= LEAST_AGREEMENT


def _correlations(first: Pixels, second: Pixels, inside: Array) -> Array | None:
    """The correlation of two slope maps wherever the plainer has detail; None if both are flat.

    Toning or blurring takes detail away, but what is left must be in the other too. Where it is
    not, the correlation is NaN.
    """
    ours, theirs, both = (
        cv2.blur(a * b, (WINDOW, WINDOW))[inside]
        for a, b in ((first, first), (second, second), (first, second))
    )
    plainer, richer = sorted((ours > FAINT**2, theirs > FAINT**2), key=np.count_nonzero)
    if np.count_nonzero(richer) < WINDOW**2 // 4:
        return None
    if not plainer.any():
        return np.array([np.nan])
    return np.asarray(both / np.sqrt(np.where(plainer & richer, ours * theirs, np.nan)))[plainer]


def _is_paper(greys: Array) -> bool:
    """Whether much of a picture is one plain ground, as in a page, a drawing or a screenshot."""
    counts = np.bincount(greys.astype(np.uint8), minlength=256)
    return bool(np.convolve(counts, np.ones(7), "same").max() > 0.4 * len(greys))


def _outline(picture: Pixels) -> Array:
    """256 greys with a mean of 0 and a length of 1."""
    small = cv2.resize(grey_of(picture), (16, 16), interpolation=cv2.INTER_AREA).ravel()
    centred = small - small.mean()
    return np.asarray(centred / (np.linalg.norm(centred) or 1))

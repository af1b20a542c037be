import numpy as np
import pytest

from lookalike.segmentation.preview_frames import MeasuredFootage


def test_a_frame_is_measured_alike_alone_and_among_others():
    previews = np.random.default_rng(0).integers(0, 256, (3, 72, 128, 3), np.uint8)
    together = MeasuredFootage.measure(np.arange(3.0), previews)
    for row, preview in enumerate(previews):
        alone = MeasuredFootage.measure(np.zeros(1), [preview])
        for name in "lumas", "colors", "detail", "contrast":
            assert getattr(together, name)[row] == pytest.approx(getattr(alone, name)[0])

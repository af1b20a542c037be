import numpy as np
import pytest

from lookalike.descriptors.fingerprint import FLAT, SAMPLE
from lookalike.indexes.sequences import SequenceLayout, Sequences

NONE = np.empty(0, np.int64)


def run(hashes):
    value = np.zeros(len(hashes), SAMPLE)
    value["time"], value["hash"] = np.arange(len(hashes)) / 4, hashes
    return value


def arranged(values, items):
    return SequenceLayout().arrange(np.array(items, np.int64), [values[item] for item in items])


@pytest.mark.parametrize("allowed", [None, [0, 1, 2, 6], []])
@pytest.mark.parametrize("radius", [21, 64])
def test_the_scan_agrees_with_a_naive_one(allowed, radius):
    chance = np.random.default_rng(0)
    sizes = [700, 0, 40, 1300, 5, 0, 90]
    values = [run(chance.integers(0, 2**64, size, np.uint64)) for size in sizes]
    values[0]["hash"][::7] = FLAT
    queries = np.concatenate([value["hash"][1:4] ^ np.uint64(5) for value in values])
    parts = [arranged(values, items) for items in ([0, 1, 2, 3], [], [4, 5, 6])]
    found = Sequences(parts, np.array([2])).nearest(queries, allowed, count=6, radius=radius)

    expected = []
    for at, query in enumerate(queries):
        everything = sorted(
            (int(query ^ sample["hash"]).bit_count(), item, sample["time"])
            for item, value in enumerate(values)
            if item != 2 and (allowed is None or item in allowed)
            for sample in value[value["hash"] != FLAT]
        )
        expected += [(at, item, time, d) for d, item, time in everything[:6] if d <= radius]
    assert list(zip(*found, strict=True)) == expected


def test_output_is_bounded_when_every_frame_is_alike():
    index = Sequences([arranged([run(np.full(5000, 99))], [0])], NONE)
    assert len(index.nearest(np.array([99, 98]), count=10).items) == 20


def test_nothing_stored_or_nothing_asked():
    part = arranged([run([99])], [0])
    assert tuple(part) == SequenceLayout.arrays
    assert not len(Sequences([], NONE).nearest(np.array([99])).items)
    assert not len(Sequences([part], NONE).nearest(NONE).items)

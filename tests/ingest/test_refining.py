"""A video's sound is read once, whatever becomes of its quick key frames."""

import pytest

from lookalike.ingest.workers import extract
from tests.films import shot
from tests.ingest.test_merge import held
from tests.sounds import melody, write_film
from tests.store.failures import OneThread

BOTH = ["color", "sound"]


@pytest.mark.parametrize(
    ("merged", "later"),
    [(None, BOTH), ("quick into full", ["color"]), ("full into quick", ["color"])],
)
def test_the_sound_of_a_quick_run_stays(tmp_path, photos, monkeypatch, merged, later):
    write_film(photos / "film.mkv", [f.reduce(2) for f in shot(1, 1)], melody(4), fps=3)
    with (
        OneThread(tmp_path / "whole") as whole,
        OneThread(tmp_path / "quick") as quick,
        OneThread(tmp_path / "full") as full,
    ):
        whole.index([photos], BOTH), quick.index([photos], BOTH, quick=True)
        if merged:
            full.index([photos], later)
        monkeypatch.setattr(extract, "items_of", lambda *_: pytest.fail("it was read again"))
        ours, theirs = (full, quick) if merged == "quick into full" else (quick, full)
        if merged:
            ours.merge(theirs.path)
        assert ours.index([photos], later).extracted == (not merged)
        assert held(ours) == held(whole)


def test_refining_waits_only_for_features_of_pictures(tmp_path, photos):
    write_film(photos / "film.mkv", [f.reduce(2) for f in shot(1, 1)], melody(1), fps=3)
    with OneThread(tmp_path / "library") as library:
        library.index([photos], ["color", "texture", "mesh"], quick=True)
        library.index([photos], ["color"])
        assert library.status().rough == 1
        library.index([photos], ["color", "texture"])
        assert library.status().rough == 0

"""An excerpt, cut from a planted place, leads a search by example."""

import pytest

from lookalike.search import shortlist
from tests.conftest import InProcess
from tests.films import film, shot
from tests.sounds import RATE, melody, noise, write_sound

SONG = melody(40, 1)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("excerpts")
    for name in "ab":
        (folder / "media" / name).mkdir(parents=True)
    write_sound(folder / "media/a/song.wav", SONG)
    noisy = SONG[21 * RATE : 35 * RATE] + 0.3 * SONG.std() * noise(14) / noise(14).std()
    write_sound(folder / "cut.wav", noisy)
    for seed in (2, 3):  # as noisy as the cut, which its source is not
        other = melody(5, seed) + 0.3 * SONG.std() * noise(5, seed) / noise(5, seed).std()
        write_sound(folder / f"media/b/other {seed}.wav", other)
    shots = [list(shot(seed, 3, (25, 0))) for seed in range(4)]
    film(folder / "media/a/film.mp4", shots[0] + shots[1] + shots[2])
    film(folder / "media/b/other.mp4", shots[3])
    film(folder / "cut.mp4", shots[1] + shots[2])
    with InProcess(folder / "library") as library:
        library.index([folder / "media"], ["color", "sound", "fingerprint"])
        yield library, folder


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("cut", "source", "span"), [("cut.wav", "song.wav", (21, 35)), ("cut.mp4", "film.mp4", (3, 9))]
)
def test_the_source_leads_at_its_time_unless_filtered_out(
    made, monkeypatch, large, cut, source, span
):
    library, folder = made
    if large:
        for name in ("LARGE", "LEAST", "SHARED", "TYPICAL"):
            monkeypatch.setattr(shortlist, name, 2)
    first, *rest = library.search(like=folder / cut)
    assert (first.path.name, first.good) == (source, True)
    assert (first.start, first.end, first.offset) == pytest.approx((*span, span[0]), abs=0.5)
    assert rest and all(hit.offset is None and hit.score < first.score for hit in rest)
    assert not any(h.path == first.path and span[0] < h.time < span[1] for h in rest)
    others = library.search(like=folder / cut, words="other")
    assert {hit.path.parent.name for hit in others} == {"b"}
    unweighted = library.search(like=folder / cut, weights={"fingerprint": 0})
    assert all(hit.offset is None for hit in unweighted)


def test_an_indexed_excerpt_is_followed_by_its_source(library, photos):
    write_sound(photos / "song.wav", SONG[: 20 * RATE])
    cut = write_sound(photos / "cut.wav", SONG[8 * RATE : 13 * RATE])
    library.index([photos], ["sound", "fingerprint"])
    cut.unlink()  # its stored peaks are enough
    itself, source = library.search(like=cut, limit=2)
    assert (itself.path, source.path.name) == (cut, "song.wav")
    assert source.offset == pytest.approx(8, abs=0.1)

"""Windows of sound against the samples that were written."""

import io
import struct
import wave
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from lookalike.errors import UnreadableError
from lookalike.media import kinds
from lookalike.media.audio import sounds
from lookalike.media.audio.windows import RATE, Window, windows
from lookalike.media.picture import thumbnail
from tests.films import black, film
from tests.sounds import melody, noise, read_sound, silence, tone, write_film, write_sound

TUNE = melody(8)
FRAMES = [Image.new("RGB", (32, 32))] * 8  # at one a second


def played(path):
    """All the samples, each at its time."""
    reading, pieces = read_sound(path)
    track = silence(reading.duration)
    for piece in pieces:
        track[round(piece.start * RATE) :][: piece.fresh] = piece.samples[: piece.fresh]
    return track


def place(part, track):
    """When a part is heard in a track, and how closely."""
    size = len(part) + len(track)
    products = np.fft.irfft(np.fft.rfft(track, size) * np.fft.rfft(part, size).conj())
    heard = track[(first := products.argmax()) :][: len(part)]
    return first / RATE, np.corrcoef(part[: len(heard)], heard)[0, 1]


def undeclared_delay(mp3, rate):
    """In seconds. LAME's delay is 576 samples, and PyAV 19 writes less than that in the header."""
    data = mp3.read_bytes()
    declared = int.from_bytes(data[data.index(b"Info") + 141 :][:2]) >> 4
    return (576 - declared) / rate


def at(seconds, within=0.002):
    return pytest.approx(seconds, abs=within), pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        *(("a.wav", f"pcm_{kind}", RATE) for kind in ("u8", "s24le", "s32le", "f32le", "f64le")),
        *(("a.wav", None, rate) for rate in (11_025, 96_000)),
        *((f"a.{s}", None, 22_050) for s in ("flac", "mp3", "m4a", "mp4", "ogg", "aiff")),
        *((f"a.{s}", None, 48_000) for s in ("opus", "webm")),
        ("a.m4a", "alac", RATE),
        ("a.caf", "pcm_s16le", RATE),
        ("a.aac", None, 44_100),
    ],
)
def test_every_format_gives_the_same_sound(tmp_path, name, codec, rate):
    path = write_sound(tmp_path / name, melody(2, rate=rate), rate, codec)
    with path.open("rb") as file:
        assert kinds.kind_of(file, name) == "audio"
    reading, [window] = read_sound(path)
    priming = 1024 / rate if name == "a.aac" else 0  # which a bare stream can't declare
    if name == "a.mp3":
        priming = undeclared_delay(path, rate)
    assert place(TUNE[RATE // 2 : RATE], window.samples) == at(0.5 + priming)
    assert (window.start, window.samples.dtype, reading.damaged) == (0, np.float32, False)
    assert reading.duration == pytest.approx(2, abs=0.06)


@pytest.mark.parametrize(
    ("seconds", "spans"),
    [
        (0.02, [(0, 0.02)]),
        (5, [(0, 5)]),
        (5.1, [(0, 5)]),
        (6, [(0, 5), (2.5, 6)]),
        (10, [(0, 5), (2.5, 7.5), (5, 10)]),
    ],
)
def test_windows_overlap_and_their_fresh_parts_join_up(tmp_path, seconds, spans):
    sound = noise(seconds)
    _, read = read_sound(write_sound(tmp_path / "a.wav", sound, codec="pcm_f32le"))
    for cut in (read, list(windows(np.array_split(sound, 7)))):
        assert [window.span for window in cut] == spans
        joined = np.concatenate([window.samples[: window.fresh] for window in cut])
        np.testing.assert_array_equal(joined, sound[: round(spans[-1][1] * RATE)])


@pytest.mark.parametrize(
    "gains",
    [(1, 1), (1, -1), (0, 1), (1, -0.6, 0), (0, 0, 1, 0, 0, 0), (1, -1) * 4, (0,) * 15 + (1,)],
)
def test_no_channel_is_lost_or_cancelled(tmp_path, gains):
    sound = TUNE[:RATE]
    track = played(write_sound(tmp_path / "a.wav", np.outer(sound, gains)))
    np.testing.assert_allclose(track, np.abs(gains).mean() * sound, atol=1e-4)


def test_planar_channels_are_all_read(tmp_path):
    channels = np.outer(TUNE[:RATE], [0] * 7 + [1])
    assert place(
        TUNE[:RATE], played(write_sound(tmp_path / "a.wv", channels, codec="wavpack"))
    ) == at(0)


@pytest.mark.parametrize("suffix", [".mp3", ".aac"])
def test_the_format_may_change_midway(tmp_path, suffix):
    first = write_sound(tmp_path / f"a{suffix}", tone(2, rate=32_000), 32_000)
    stereo = np.outer(melody(2, rate=48_000), [1, 1])
    second = write_sound(tmp_path / f"b{suffix}", stereo, 48_000)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert place(TUNE[RATE // 2 : RATE], played(first)) == at(2.55, within=0.15)


def test_a_chain_of_oggs_is_followed_until_its_channels_change(tmp_path):
    links = tone(2), TUNE[: 2 * RATE], np.outer(tone(2), [1, 1])
    path = tmp_path / "a.opus"
    path.write_bytes(b"".join(write_sound(path, link).read_bytes() for link in links))
    assert place(TUNE[RATE // 2 : RATE], played(path)) == at(2.5, within=0.05)
    assert read_sound(path)[0].damaged


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm", ".ts"])
@pytest.mark.parametrize("delay", [0, 1.5, -1])
def test_a_sound_track_keeps_the_time_of_playback(tmp_path, suffix, delay):
    path = write_film(tmp_path / f"a{suffix}", FRAMES, TUNE[: 3 * RATE], fps=1, delay=delay)
    priming = 1024 / RATE if suffix == ".ts" and delay <= 0 else 0  # its clock starts earlier
    assert place(TUNE[RATE : 2 * RATE], played(path)) == at(1 + max(delay, 0) + priming)


@pytest.mark.parametrize(("gap", "starts"), [((1, 2), [0, 2.5, 5]), ((1, 7), [0, 7])])
def test_a_gap_does_not_shift_what_follows(tmp_path, gap, starts):
    path = write_film(tmp_path / "a.mkv", FRAMES, TUNE, codec="pcm_s16le", fps=1, gaps=[gap])
    assert [window.start for window in read_sound(path)[1]] == pytest.approx(starts)
    track = played(path)
    assert place(TUNE[7 * RATE :], track) == at(7)
    assert not track[gap[0] * RATE : gap[1] * RATE].any()


def test_a_video_with_no_sound_has_no_windows(tmp_path):
    reading, pieces = read_sound(film(tmp_path / "a.mp4", black(0.5)))
    assert (pieces, reading.damaged) == ([], False)


@pytest.mark.parametrize("suffix", [".mp3", ".flac", ".ogg", ".opus", ".m4a", ".wav"])
def test_tags_are_words(tmp_path, suffix):
    tags = {"title": "Été", "artist": "The Owls", "album": "Dusk", "comment": "take 2"}
    path = write_sound(tmp_path / f"a{suffix}", tone(0.2), tags=tags | {"genre": "Folk; Jazz"})
    metadata = read_sound(path)[0].metadata
    assert metadata.caption.splitlines() == list(tags.values())
    assert metadata.keywords == ("Folk", "Jazz")


@pytest.mark.parametrize("side", [16, 700])  # the larger is more than FFmpeg looks through
def test_cover_art_is_not_video(tmp_path, side):
    path, cover = write_sound(tmp_path / "a.mp3", TUNE[:RATE], id3v2_version="0"), io.BytesIO()
    Image.new("RGB", (side, side)).save(cover, "PNG", compress_level=0)
    picture = b"\0image/png\0\3\0" + cover.getvalue()
    frame = b"APIC" + struct.pack(">IH", len(picture), 0) + picture
    size = bytes(len(frame) >> shift & 127 for shift in (21, 14, 7, 0))
    path.write_bytes(b"ID3\3\0\0" + size + frame + path.read_bytes())
    with av.open(path) as container:
        assert container.streams.video
    assert place(TUNE[:RATE], played(path)) == at(undeclared_delay(path, RATE))


@pytest.mark.parametrize("rate", [RATE, 44_100])
def test_samples_that_are_not_numbers_become_silence(tmp_path, rate):
    sound = melody(2, rate=rate)
    sound[[100, 200, 300]] = np.nan, np.inf, -3e38
    reading, [window] = read_sound(write_sound(tmp_path / "a.wav", sound, rate, "pcm_f32le"))
    assert reading.damaged
    assert place(TUNE[: 2 * RATE], window.samples) == at(0)


@pytest.mark.parametrize("suffix", [".wav", ".aiff", ".flac", ".m4a", ".webm"])
def test_a_truncated_file_gives_what_is_left(tmp_path, suffix):
    options = {"movflags": "faststart"} if suffix == ".m4a" else {}
    path = write_sound(tmp_path / f"a{suffix}", TUNE[: 4 * RATE], **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    reading, [window] = read_sound(path)
    assert reading.damaged
    assert 1.2 < reading.duration < 2.5
    assert place(TUNE[RATE // 2 : RATE], window.samples) == at(0.5)


def test_a_wav_whose_recorder_never_wrote_its_length_is_whole(tmp_path):
    path = write_sound(tmp_path / "a.wav", TUNE[:RATE])
    data = bytearray(path.read_bytes())
    for length in (b"\0\0\0\0", b"\xff\xff\xff\xff"):
        first = data.index(b"data") + 4
        data[4:8] = data[first : first + 4] = length
        path.write_bytes(data)
        assert place(TUNE[:RATE], played(path)) == at(0)


def no_samples():
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty file"),
        (b"<html>Not found</html>\n" * 50, "not sound"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.wav\n", "not sound"),
        (np.random.default_rng(0).bytes(50_000), "not sound"),
        (no_samples(), "no sound can be decoded"),
        (no_samples().replace(b"\x10\0\0\0\1\0", b"\x10\0\0\0\x77\x77"), "unsupported|not sound"),
    ],
    ids=["empty", "page", "playlist", "noise", "header", "codec"],
)
def test_what_is_not_sound_is_refused(tmp_path, data, cause):
    write_sound(tmp_path / "real.wav", tone(0.1))
    (tmp_path / "a.mp3").write_bytes(data)
    with pytest.raises(UnreadableError, match=cause):
        read_sound(tmp_path / "a.mp3")


@pytest.mark.parametrize("suffix", [".flac", ".aac"])  # only the first states its duration
def test_there_is_a_limit_to_duration(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(sounds, "MOST_HOURS", 2 / 3600)
    with pytest.raises(UnreadableError, match="longer than"):
        read_sound(write_sound(tmp_path / f"a{suffix}", silence(6)))


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".m4a", ".ogg", ".webm"])
def test_random_damage_is_survived(tmp_path, suffix):
    whole = np.fromfile(write_sound(tmp_path / f"a{suffix}", TUNE[: 2 * RATE]), np.uint8)
    random, survivors = np.random.default_rng(0), 0
    for reach in [64, len(whole)] * 4:
        data = whole.copy()
        data[random.integers(reach, size=2)] = random.integers(256, size=2)
        try:
            pieces = list(sounds.read(io.BytesIO(data.tobytes()), Path("a")).pieces)
        except UnreadableError:
            continue
        survivors += 1
        assert all(np.isfinite(piece.samples).all() for piece in pieces)
    assert survivors


def test_reading_is_lazy(tmp_path):
    with write_sound(tmp_path / "a.wav", silence(200)).open("rb") as file:
        pieces = sounds.read(file, Path("a")).pieces
        assert next(pieces).span == (0, 5)
        assert file.tell() < 2 * RATE * 100


def test_the_picture_shows_when_it_is_loud():
    burst = np.concatenate([silence(2.5), noise(1.25) / 10, silence(1.25)])
    picture = Window(0, burst, len(burst)).picture(256)
    upper = np.asarray(picture.image)[32, :, 2]
    assert picture.size == (256, 128)
    assert np.flatnonzero(upper > upper[0]).tolist() == list(range(128, 192))
    assert len(thumbnail(Window(0, TUNE[: 5 * RATE], 1).picture(256))) < 1300
    assert Window(0, tone(0.001), 1).picture(1).size == (1, 1)

import io
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest
from PIL import Image, ImageOps

from lookalike.errors import UnreadableError
from lookalike.media.formats import is_video
from lookalike.media.picture import Resolution
from lookalike.media.video.videos import open_video
from tests.videos import write_video

FULL = Resolution(10_000)
B_FRAMES = {"bf": 3, "g": 12, "x264-params": "b-adapt=0:b-pyramid=normal:scenecut=0"}
OPEN_GOP = B_FRAMES | {"x264-params": "b-adapt=0:scenecut=0:open-gop=1"}
MPEG = {"bf": 2, "g": 12, "qmax": 3, "sc_threshold": 10**9}


@contextmanager
def opened(path):
    with open(path, "rb") as file, open_video(file, path.name) as video:
        yield video


def numbered(count, size=(128, 96)):
    """Frames that spell their number in eight black or white bars."""
    for index in range(count):
        bits = np.unpackbits(np.array([[index]], np.uint8), axis=1)
        yield Image.fromarray(bits * 255).resize(size, Image.Resampling.NEAREST)


def number(frame):
    return int(np.packbits(frame.preview()[36, 8::16, 0] > 128)[0])


def quarters(size=(96, 64)):
    colors = [[(200, 40, 40), (40, 180, 60)], [(40, 60, 200), (230, 230, 230)]]
    return Image.fromarray(np.array(colors, np.uint8)).resize(size, Image.Resampling.NEAREST)


def corners(image):
    rows, columns = np.shape(image)[:2]
    return np.asarray(image, int)[rows // 4 :: rows // 2, columns // 4 :: columns // 2]


def tagged(**values):
    def prepare(stream):
        for name, value in values.items():
            setattr(stream.codec_context, name, value)

    return prepare


def add_silence(container, stream, seconds):
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    container.mux(stream.encode(frame))
    container.mux(stream.encode(None))


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [
        *((s, "libx264", B_FRAMES) for s in ["mp4", "mov", "mkv", "ts", "mts", "avi", "flv"]),
        *((s, "libx264", OPEN_GOP) for s in ["mp4", "mkv", "ts", "avi"]),
        *((s, "mpeg2video", MPEG) for s in ["ts", "mpg", "m2v", "mxf"]),
        *((s, "mpeg4", MPEG) for s in ["avi", "3gp"]),
        ("ts", "libx264", {"g": 250}),
        ("mp4", "libx265", {"g": 12}),
        ("webm", "libvpx-vp9", {"g": 12}),
        ("ogv", "libvpx", {"g": 12}),
        ("wmv", "wmv2", {"g": 12}),
        ("avi", "mjpeg", {"pix_fmt": "yuvj422p"}),
        ("gif", "gif", {"pix_fmt": "rgb8"}),
    ],
)
def test_every_container_gives_each_frame_once_at_its_time(tmp_path, suffix, codec, options):
    path = write_video(tmp_path / f"a.{suffix}", numbered(75), 25, codec, **options)
    with opened(path) as video:
        assert video.size == (128, 96)
        if suffix not in ("mpg", "m2v"):  # these stamp few of such tiny frames, or none
            assert video.duration == pytest.approx(3, abs=0.2)
        whole = [(frame.time, number(frame)) for frame in video.frames()]
        assert whole == [(pytest.approx(index / 25, abs=1e-3), index) for index in range(75)]

        edges = [0, 0.01, 0.44, 0.48, 0.9, 1.43, 2, 2.39, 2.9, 2.96, 10, np.inf]
        parts = [frame for span in pairwise(edges) for frame in video.frames(*span, threads=2)]
        assert [(frame.time, number(frame)) for frame in parts] == whole

        keys = [(frame.time, number(frame)) for frame in video.frames(intra_only=True)]
        assert keys[0] == whole[0]
        assert set(keys) <= set(whole)
        if options.get("g") == 12:
            assert 6 <= len(keys) <= 8
        later = [frame.time for frame in video.frames(1, intra_only=True)]
        assert later == [time for time, _ in keys if time >= 1]

        assert [number(video.frame_at(time)) for time in (0, 1.47, 1.48, 2.99)] == [0, 36, 37, 74]
        with pytest.raises(UnreadableError, match="ends at 3"):
            video.frame_at(4)
        assert not video.damaged


@pytest.mark.parametrize("suffix", ["ts", "mkv"])
def test_times_count_from_the_start_of_playback(tmp_path, suffix):
    times = [600 + index / 25 for index in range(50)]
    path = write_video(tmp_path / f"a.{suffix}", numbered(50), 25, times=times, **B_FRAMES)
    with opened(path) as video:
        assert video.duration == pytest.approx(2, abs=0.1)
        assert [frame.time for frame in video.frames()] == pytest.approx(np.arange(50) / 25)
        assert number(video.frame_at(1.5)) == 37
        assert not video.damaged


def test_ranges_tile_a_program_stream_that_stamps_few_frames(tmp_path):
    with opened(write_video(tmp_path / "a.mpg", numbered(250), 25, "mpeg2video", **MPEG)) as video:
        spans = pairwise(np.arange(0, 11, 0.7))
        frames = [(frame.time, number(frame)) for span in spans for frame in video.frames(*span)]
    assert frames == [(pytest.approx(index / 25), index) for index in range(250)]


def test_variable_frame_rate(tmp_path):
    times = [0, 0.04, 0.08, 1.0, 1.5, 1.54]
    with opened(write_video(tmp_path / "a.mkv", numbered(6), 25, times=times)) as video:
        frames = list(video.frames())
        assert [frame.time for frame in frames] == pytest.approx(times)
        assert [frame.duration for frame in frames] == pytest.approx([*np.diff(times), 0.04])
        assert number(video.frame_at(0.9)) == 2


def test_passes_can_interleave(tmp_path):
    with opened(write_video(tmp_path / "a.ts", numbered(200), g=1)) as video:
        pairs = zip(video.frames(), video.frames(100 / 24), strict=False)
        assert [(number(a), number(b)) for a, b in pairs] == [(n, n + 100) for n in range(100)]


def test_joined_recordings_of_different_sizes_play_on(tmp_path):
    small = write_video(tmp_path / "a.ts", numbered(50), 25)
    large = write_video(tmp_path / "b.ts", numbered(50, (256, 192)), 25)
    small.write_bytes(small.read_bytes() + large.read_bytes())
    with opened(small) as video:
        frames = list(video.frames())
        assert [number(frame) for frame in frames] == [*range(50), *range(50)]
        assert [frame.time for frame in frames] == pytest.approx(np.arange(100) / 25)
        assert {frame.picture(FULL).image.size for frame in frames} == {video.size}


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("angle", [0, 90, 180, -90])
def test_frames_are_upright(tmp_path, angle, mirrored):
    shown = quarters()
    stored = (ImageOps.mirror(shown) if mirrored else shown).rotate(-angle, expand=True)
    path = write_video(
        tmp_path / "a.mov", [stored], prepare=lambda s: s.set_display_rotation(angle, mirrored)
    )
    with opened(path) as video:
        frame = video.frame_at(0)
        assert video.size == shown.size
    assert corners(frame.picture(FULL).image) == pytest.approx(corners(shown), abs=5)
    assert frame.preview().shape == (72, 128, 3)
    assert corners(frame.preview()) == pytest.approx(corners(shown.convert("YCbCr")), abs=4)


def test_anamorphic_frames_get_square_pixels(tmp_path):
    wide = tagged(sample_aspect_ratio=Fraction(2))
    with opened(write_video(tmp_path / "a.mp4", [quarters()], prepare=wide)) as video:
        assert video.size == video.frame_at(0).picture(FULL).image.size == (192, 64)


def test_reduced_frames_serve_pictures_but_are_never_enlarged(tmp_path):
    with opened(write_video(tmp_path / "a.mp4", [quarters((320, 240))])) as video:
        frame = video.frame_at(0)
    small = frame.reduced(Resolution(short=61))
    picture = small.picture(FULL)
    assert (picture.image.size, picture.size) == ((82, 61), (320, 240))
    assert small.picture(Resolution(40)).image.size == (40, 30)
    assert frame.reduced(FULL).picture(FULL).image.size == (320, 240)
    assert corners(picture.image)[:2, :2] == pytest.approx(corners(quarters()), abs=5)
    assert (small.time, small.duration) == (frame.time, frame.duration)


@pytest.mark.parametrize(
    ("codec", "options"),
    [
        ("libx264", {}),
        ("libx264", {"prepare": tagged(color_range=2)}),
        ("libx264", {"pix_fmt": "yuv420p10le"}),
        ("mjpeg", {"pix_fmt": "yuvj420p"}),
        ("ffv1", {"pix_fmt": "bgr0"}),
        ("ffv1", {"pix_fmt": "gray", "prepare": tagged(color_range=2)}),
    ],
)
def test_levels_are_full_range_whatever_the_source(tmp_path, codec, options):
    levels = [0, 40, 128, 255]
    frames = [Image.new("L", (64, 48), level) for level in levels]
    with opened(write_video(tmp_path / "a.mkv", frames, codec=codec, **options)) as video:
        for level, whole in zip(levels, video.frames(), strict=True):
            for frame in (whole, whole.reduced(Resolution(32))):
                assert frame.preview()[9, 9] == pytest.approx([level, 128, 128], abs=2)
                assert frame.picture(FULL).image.getpixel((9, 9)) == pytest.approx(
                    [level] * 3, abs=2
                )


@pytest.mark.parametrize(
    ("matrix", "size", "yuv"),
    [
        (1, (64, 48), (63, 102, 240)),
        (6, (1280, 720), (81, 90, 240)),
        (2, (64, 48), (81, 90, 240)),
        (2, (1280, 720), (63, 102, 240)),
    ],
)
def test_red_is_red_by_the_stated_or_the_customary_matrix(tmp_path, matrix, size, yuv):
    planes = np.full((*size[::-1], 3), yuv, np.uint8)
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("libx264", options={"preset": "ultrafast"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = *size, "yuv444p"
        stream.codec_context.colorspace = matrix
        container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv444p", True)))
        container.mux(stream.encode(None))
    with opened(tmp_path / "a.mp4") as video:
        picture = video.frame_at(0).reduced(Resolution(32)).picture(FULL)
    assert picture.image.getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=4)


# ITU-R BT.2408: 18% grey is 38% in both, and diffuse white is 58% in PQ and 75% in HLG.
@pytest.mark.parametrize(("transfer", "white"), [(16, 0.58), (18, 0.75)])
def test_hdr_is_tone_mapped(tmp_path, transfer, white):
    frames = [Image.new("L", (64, 48), round(255 * signal)) for signal in (0.1, 0.38, white)]
    hdr = tagged(color_trc=transfer, color_primaries=9)
    path = write_video(tmp_path / "a.mp4", frames, pix_fmt="yuv420p10le", prepare=hdr)
    with opened(path) as video:
        pictures = [frame.reduced(Resolution(32)).picture(FULL) for frame in video.frames()]
    dark, grey, bright = (picture.image.getpixel((9, 9))[1] for picture in pictures)
    assert dark < 20
    assert 98 < grey < 125
    assert bright > 200


def test_gif_transparency_is_white(tmp_path):
    frames = [Image.new("RGBA", (40, 30)) for _ in range(2)]
    for index, frame in enumerate(frames):
        frame.paste((200, 0, 0, 255), (0, 0, 10 + 10 * index, 30))
    frames[0].save(tmp_path / "a.gif", save_all=True, append_images=frames[1:], duration=100)
    with opened(tmp_path / "a.gif") as video:
        image = video.frame_at(0.1).picture(FULL).image
    assert image.getpixel((15, 9)) == pytest.approx((200, 0, 0), abs=3)
    assert image.getpixel((35, 9)) == (255, 255, 255)


def metadata(tmp_path, **tags):
    with opened(write_video(tmp_path / "a.mkv", numbered(1), tags=tags)) as video:
        return video.metadata()


def test_a_phones_local_time_beats_the_export_time(tmp_path):
    apple = {
        "creationdate": "2019-07-24T11:25:40+0300",
        "location.ISO6709": "+32.0929-034.8620+028.516/",
        "make": "Apple",
        "model": "iPhone 6",
        "keywords": "sea, boat",
    }
    tags = {f"com.apple.quicktime.{key}": value for key, value in apple.items()}
    facts = metadata(tmp_path, creation_time="2020-01-02T03:04:05Z", title="Harbour", **tags)
    assert facts.taken == datetime(2019, 7, 24, 11, 25, 40)
    assert facts.place == pytest.approx((32.0929, -34.862))
    assert (facts.camera, facts.caption) == ("Apple iPhone 6", "Harbour")
    assert facts.keywords == ("sea", "boat")


def test_plain_tags(tmp_path):
    facts = metadata(tmp_path, creation_time="2017-02-22T08:20:28Z", location="-4030.6+07415/")
    assert facts.taken == datetime(2017, 2, 22, 8, 20, 28, tzinfo=UTC)
    assert facts.place == pytest.approx((-40.51, 74.25))
    assert metadata(tmp_path, location="+00.0000+000.0000/").place is None


def test_a_latin_1_title_and_a_colon_in_the_name(tmp_path):
    data = write_video(tmp_path / "a.avi", numbered(2), tags={"title": "CafX"}).read_bytes()
    with open_video(io.BytesIO(data.replace(b"CafX", b"Caf\xe9")), "take:1.avi") as video:
        assert video.metadata().caption == "Café"  # by PyAV 18, and 19


def test_decoding_goes_on_past_damaged_packets(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(72), g=12)
    with av.open(path) as container:
        spans = [(packet.pos, packet.size) for packet in container.demux()]
    data = bytearray(path.read_bytes())
    for position, size in spans[30:33]:
        data[position : position + size] = b"\xff" * size
    path.write_bytes(data)
    with opened(path) as video:
        assert not video.damaged
        frames = {round(frame.time * 24): number(frame) for frame in video.frames()}
        assert video.damaged
    assert all(frames[index] == index for index in [*range(30), *range(36, 72)])


@pytest.mark.parametrize("suffix", ["mkv", "avi", "flv"])
def test_a_cut_off_video_gives_what_is_there(tmp_path, suffix):
    path = write_video(tmp_path / f"a.{suffix}", numbered(240), g=1)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with opened(path) as video:
        numbers = [number(frame) for frame in video.frames()]
        assert numbers[:80] == list(range(80))
        assert video.damaged
        assert list(video.frames(9)) == []


def test_sound_that_outlasts_the_video_is_no_damage(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream("mpeg4", width=96, height=64)
        sound = container.add_stream("aac", 8000, layout="mono")
        container.mux(stream.encode(av.VideoFrame.from_image(quarters())))
        container.mux(stream.encode(None))
        add_silence(container, sound, 4)
    with opened(tmp_path / "a.mkv") as video:
        (frame,) = video.frames()
        assert video.frame_at(3).time == frame.time
        assert not video.damaged


@pytest.mark.parametrize("cover", [False, True])
def test_sound_alone_is_refused(tmp_path, cover):
    with av.open(tmp_path / "a.mp4", "w") as container:
        sound = container.add_stream("aac", 8000, layout="mono")
        if cover:
            art = container.add_stream("png", width=96, height=64, pix_fmt="rgb24")
            art.disposition = av.stream.Disposition.attached_pic.value
            container.mux(art.encode(av.VideoFrame.from_image(quarters())))
            container.mux(art.encode(None))
        add_silence(container, sound, 1)
    with av.open(tmp_path / "a.mp4") as container:
        assert len(container.streams.video) == cover
    with pytest.raises(UnreadableError, match="no video"), opened(tmp_path / "a.mp4"):
        pass


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_playlists_are_not_followed(tmp_path, monkeypatch, script):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "real.ts", numbered(24))
    with pytest.raises(UnreadableError, match="not a video"):
        open_video(io.BytesIO(script.encode()), "a.mp4")


def saved(file_format, count=1):
    file, (first, *rest) = io.BytesIO(), numbered(count)
    first.save(file, file_format, **({"save_all": True, "append_images": rest} if rest else {}))
    return file


def test_refusals_say_why(tmp_path):
    no_index = write_video(tmp_path / "a.mp4", numbered(24)).read_bytes()[:900]
    for data, name, reason in [
        (b"", "a.mp4", "empty file"),
        (no_index, "a.mp4", "damaged"),
        (b"export const answer = 42;\n" * 999, "a.ts", "text, not a video"),
        (saved("AVIF").getvalue(), "a.mp4", "a still picture"),
    ]:
        with pytest.raises(UnreadableError, match=reason):
            open_video(io.BytesIO(data), name)


def test_is_video():
    assert is_video(io.BytesIO(b"\0\0\0\x18ftypisom"), "a.MP4")
    assert is_video(saved("GIF", 2), "a.gif")
    assert not is_video(saved("GIF"), "a.gif")
    assert not is_video(io.BytesIO(b"GIF89a"), "a.gif")
    assert not is_video(saved("JPEG"), "a.mov")
    assert not is_video(saved("AVIF"), "a.mp4")
    assert not is_video(io.BytesIO(b"text"), "a.jpg")


def test_formats_and_cues_do_not_load_ffmpeg():
    imports = "import sys, lookalike.media.formats, lookalike.media.video.subtitles"
    subprocess.run([sys.executable, "-c", f"{imports}; assert 'av' not in sys.modules"], check=True)


@pytest.mark.parametrize("matrix", [8, 10, 12, 14])
def test_a_matrix_that_the_scaler_refuses_is_read(tmp_path, matrix):
    """The planes are those of (200, 60, 32) in YCgCo, which is matrix 8."""
    with av.open(tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream("ffv1", rate=1, width=16, height=16, pix_fmt="yuv444p")
        planes = np.full((16, 16, 3), (88, 100, 212), np.uint8)
        frame = av.VideoFrame.from_ndarray(planes, "yuv444p", channel_last=True)
        for each in (frame, stream.codec_context):
            each.colorspace, each.color_range = matrix, 2
        container.mux([*stream.encode(frame), *stream.encode(None)])
    with (tmp_path / "a.mkv").open("rb") as file, open_video(file, "a.mkv") as video:
        image = video.frame_at(0).reduced(Resolution(8)).picture(Resolution(8)).image
    assert image.getpixel((4, 4)) == pytest.approx((200, 60, 32), abs=3 if matrix == 8 else 30)


def test_key_frames_include_the_start_of_a_trimmed_video(tmp_path):
    greys = [np.full((32, 32, 3), 5 * number, np.uint8) for number in range(40)]
    whole = write_video(tmp_path / "whole.mp4", greys, 10, g=30, bf=2, sc_threshold=0)
    with av.open(whole) as source, av.open(tmp_path / "trimmed.mp4", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            second = round(1 / packet.time_base)  # what comes before 0 is hidden by an edit list
            packet.pts, packet.dts, packet.stream = packet.pts - second, packet.dts - second, stream
            target.mux(packet)
    with (tmp_path / "trimmed.mp4").open("rb") as file, open_video(file, "a.mp4") as video:
        frames = list(video.frames(intra_only=True))
        assert not video.damaged
    assert [frame.time for frame in frames] == pytest.approx([0, 2])
    assert [frame.preview()[0, 0, 0] for frame in frames] == pytest.approx([50, 150], abs=2)

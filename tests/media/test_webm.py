import av
import numpy as np
import pytest

from lookalike.media.video.webm import write_webm


@pytest.fixture
def talkie(tmp_path):
    """Four seconds of odd size, silent but for a tone from 2 to 2.5 s."""
    with av.open(path := tmp_path / "talkie.mkv", "w") as output:
        video, audio = output.add_stream("ffv1", rate=10), output.add_stream("flac", rate=8000)
        encoder, audio.codec_context.layout = video.codec_context, "mono"
        encoder.width, encoder.height, encoder.pix_fmt = 65, 49, "yuv444p"
        for tenth in range(40):
            image = av.VideoFrame.from_ndarray(np.full((49, 65, 3), 6 * tenth, np.uint8))
            tone = np.sin(np.arange(800) * np.pi / 8) * 9000 * (20 <= tenth < 25)
            sound = av.AudioFrame.from_ndarray(tone.astype(np.int16)[None], "s16", "mono")
            image.pts, sound.pts, sound.sample_rate = tenth, 800 * tenth, 8000
            output.mux([*video.encode(image), *audio.encode(sound)])
        output.mux([*video.encode(None), *audio.encode(None)])
    return path


def test_picture_and_sound_stay_in_step(talkie, tmp_path):
    target = tmp_path / "out.webm"
    with talkie.open("rb") as file:
        assert write_webm(file, talkie.name, target, 1.5, 3, 600)
    with av.open(target) as made:
        greys = [frame.to_ndarray(format="rgb24").mean() for frame in made.decode(video=0)]
    assert greys == pytest.approx(list(range(90, 180, 6)), abs=3)
    with av.open(target) as made:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in made.decode(audio=0)])
    loud = np.flatnonzero(np.abs(samples) > 0.1) / 48_000
    assert (loud[0], loud[-1]) == pytest.approx((0.5, 1), abs=0.03)


def test_it_is_cut_short_when_patience_ends(talkie, tmp_path):
    target = tmp_path / "out.webm"
    with talkie.open("rb") as file:
        assert not write_webm(file, talkie.name, target, 0, 4, -1)
    with av.open(target) as made:
        assert len(list(made.decode(video=0))) == 1

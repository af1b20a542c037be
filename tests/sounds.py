"""Sounds for tests, as float32 arrays at `RATE`, and the files that hold them."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from lookalike.media import kinds
from tests.videos import write_video

RATE = 16_000
CODECS = {
    **dict.fromkeys([".wav", ".avi"], "pcm_s16le"),
    **dict.fromkeys([".aac", ".m4a", ".mp4", ".mov", ".ts"], "aac"),
    **dict.fromkeys([".opus", ".webm"], "libopus"),
    **dict.fromkeys([".flac", ".mka", ".mkv"], "flac"),
    ".aiff": "pcm_s16be",
    ".mp3": "libmp3lame",
    ".ogg": "vorbis",  # this encoder takes only stereo
}


def silence(seconds, rate=RATE):
    return np.zeros(round(seconds * rate), np.float32)


def tone(seconds, pitch=440, rate=RATE, harmonics=1):
    phase = 2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate
    return _scaled(sum(np.sin(k * phase) / k for k in range(1, harmonics + 1)))


def noise(seconds, seed=0, rate=RATE, band=(50, 7000)):
    count = round(seconds * rate)
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=count))
    pitches = np.fft.rfftfreq(count, 1 / rate)
    return _scaled(np.fft.irfft(spectrum * (band[0] <= pitches) * (pitches <= band[1]), count))


def beats(seconds, per_second=2, seed=0, rate=RATE):
    """Bursts of noise that die away."""
    burst = noise(seconds, seed, rate)
    since = (np.arange(len(burst)) / rate + seed * 0.137) % (1 / per_second)
    return _scaled(burst * np.exp(-40 * since))


def melody(seconds, seed=0, rate=RATE):
    """Plucked notes that never repeat, the same at any rate. A longer one continues a shorter."""
    random, sound, start = np.random.default_rng(seed), silence(seconds, rate), 0.0
    time = np.arange(round(0.5 * rate)) / rate
    envelope = np.minimum(time / 0.005, 1) * np.exp(-9 * time)
    while start < seconds:
        pitch, place = 200 * 2 ** random.uniform(0, 2.5), sound[round(start * rate) :][: len(time)]
        note = envelope * sum(np.sin(2 * np.pi * k * pitch * time) / k for k in (1, 2, 3))
        place += 0.2 * note[: len(place)]
        start += random.uniform(0.08, 0.3)
    return sound


def speech(seconds, seed=0):
    """Syllables of a buzz whose pitch glides, each with two formants, and brief pauses."""
    random, sound, start = np.random.default_rng(seed), silence(seconds), 0
    while start < len(sound):
        count, harmonics = round(random.uniform(0.12, 0.35) * RATE), np.arange(1, 25)[:, None]
        pitch = np.linspace(*random.uniform(100, 160, 2), count)
        formants = random.uniform((300, 1000), (900, 2600))
        levels = sum(1 / (1 + ((harmonics * pitch - each) / 120) ** 2) for each in formants)
        buzz = (levels * np.sin(2 * np.pi * harmonics * np.cumsum(pitch) / RATE)).sum(axis=0)
        sound[start : start + count] = (buzz * np.sqrt(np.hanning(count)))[: len(sound) - start]
        start += count + round(random.choice([0, 0.05, 0.2]) * RATE)
    return _scaled(sound)


def under(voice, music, decibels):
    """A mix in which the music is so much quieter than the voice."""
    return voice + music * (voice.std() / music.std() * 10 ** (-decibels / 20))


def write_sound(path, samples, rate=RATE, codec=None, *, tags=None, bit_rate=None, **options):
    """Encode (n,) or (n, channels) samples into the container that the suffix names.

    Other options go to the container.
    """
    with av.open(str(path), "w", container_options=options) as container:
        container.metadata.update(tags or {})
        stream = _sound_stream(container, codec or CODECS[Path(path).suffix], samples, rate)
        if bit_rate:
            stream.codec_context.bit_rate = bit_rate
        container.mux(_packets(stream, samples, rate))
    return Path(path)


def write_film(path, frames, samples, rate=RATE, codec=None, *, fps=24, delay=0.0, gaps=()):
    """A video with a sound track that starts `delay` seconds after the pictures, or before them.

    `gaps` are (start, end) seconds of the sound whose packets are left out.
    """
    path = Path(path)
    pictures = "libvpx-vp9" if path.suffix == ".webm" else "libx264"
    mute = write_video(path.with_name(f".mute{path.suffix}"), frames, fps, pictures)
    with av.open(str(mute)) as source, av.open(str(path), "w") as container:
        video = container.add_stream_from_template(source.streams.video[0])
        sound = _sound_stream(container, codec or CODECS[path.suffix], samples, rate)
        packets = [packet for packet in source.demux() if packet.size]
        for packet in packets:
            late = round(max(-delay, 0) / packet.time_base)
            packet.pts = packet.dts = packet.pts + late  # no frames are reordered
            packet.stream = video
        packets += [
            packet
            for packet in _packets(sound, samples, rate, max(delay, 0))
            if not any(a <= packet.pts * packet.time_base - max(delay, 0) < b for a, b in gaps)
        ]
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    mute.unlink()
    return path


def read_sound(path):
    """The finished `Reading`, and its windows."""
    with open(path, "rb") as file:
        reading = kinds.read("audio", file, Path(path))
        return reading, list(reading.pieces)


def _scaled(samples):
    return (0.5 * samples / np.abs(samples).max()).astype(np.float32)


def _layout(samples):
    count = 1 if samples.ndim == 1 else samples.shape[1]
    return {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}.get(count, f"{count}c")


def _sound_stream(container, codec, samples, rate):
    layout = "stereo" if codec == "vorbis" else _layout(samples)
    rate = 48_000 if codec == "libopus" else rate
    quick = {"aac": {"aac_coder": "fast"}, "libopus": {"compression_level": "0"}}
    options = {"strict": "experimental", **quick.get(codec, {})}
    return container.add_stream(codec, rate=rate, layout=layout, options=options)


def _packets(stream, samples, rate, start=0.0):
    packets = []
    for first in range(0, len(samples), rate // 10):
        block = np.array(samples[first : first + rate // 10], np.float32, order="C")
        frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", _layout(samples))
        frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
        frame.pts = first + round(start * rate)
        packets += stream.encode(frame)
    return packets + stream.encode(None)

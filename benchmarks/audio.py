"""Indexing speed for one long recording, beside decoding alone, and memory against its length."""

import argparse
import tempfile
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
from measure import LOOKALIKE, best_of, run

RATE = 44_100
BIT_RATE = 192_000


def stereo_frames(paths):
    for path in paths:
        resampler = av.AudioResampler("fltp", "stereo", RATE)
        with av.open(path) as container:
            for frame in container.decode(audio=0):
                yield from resampler.resample(frame)


def encode(path, sources):
    """As a bare MP3, whose packets can be repeated."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libmp3lame", rate=RATE, layout="stereo", bit_rate=BIT_RATE)
        written = 0
        for frame in stereo_frames(sources):
            frame.pts, frame.time_base = written, Fraction(1, RATE)
            written += frame.samples
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux() if packet.size]


def decode(path):
    with av.open(path) as container:
        return sum(frame.samples for frame in container.decode(audio=0)) / RATE


def measure(packets, minutes, folder):
    folder.mkdir()
    path = folder / "long.mp3"
    with path.open("wb") as file:
        file.writelines(islice(cycle(packets), round(60 * minutes * RATE / 1152)))
    length, decoding = decode(path), best_of(2, lambda: decode(path))
    indexing = run(*LOOKALIKE, "index", folder, "--library", folder / ".library")
    print(
        f"{minutes:g} min: {indexing.seconds:.1f} s, {length / indexing.seconds:.0f}x real time, "
        f"{indexing.seconds / decoding:.1f}x decoding, {indexing.peak_mb:.0f} MB"
    )
    return indexing.peak_mb


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, help="a folder of sound files")
    parser.add_argument("--minutes", type=float, nargs="+", default=[6, 60])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        packets = encode(Path(scratch, "all.mp3"), sorted(args.recordings.iterdir()))
        peaks = [measure(packets, n, Path(scratch, f"{n}")) for n in args.minutes]
    print(f"memory of the last over the first: {peaks[-1] / peaks[0]:.2f}")


if __name__ == "__main__":
    main()

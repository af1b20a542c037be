"""Shot detection beside PySceneDetect, indexing speed, `--quick`, and memory against length.

`edited` also times an earlier version of Lookalike, if given one.
"""

import argparse
import json
import shutil
import tempfile
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
from measure import LOOKALIKE, PEERS, best_of, run

import lookalike

SLACK = 0.1  # seconds by which a cut may be out


def f1(found, task):
    right = 0
    for starts, query in zip(found, task["queries"], strict=True):
        starts = list(starts)
        for first, last in query["transitions"]:
            if inside := [time for time in starts if first - SLACK <= time <= last + SLACK]:
                starts.remove(inside[0])
                right += 1
    return 2 * right / (sum(map(len, found)) + sum(len(q["transitions"]) for q in task["queries"]))


def shots(args, _):
    task = json.loads((args.data / "shots.json").read_text())
    videos = [args.data / query["like"] for query in task["queries"]]
    theirs = json.loads(run(args.peer, PEERS / "adaptive.py", *videos).output)

    def detect():
        return [[shot.start for shot in lookalike.detect_shots(video)[1:]] for video in videos]

    found, seconds = detect(), best_of(5, detect)
    print(f"PySceneDetect: F1 {f1(theirs['starts'], task):.3f}, {theirs['seconds']:.2f} s")
    print(
        f"ours: F1 {f1(found, task):.3f}, {seconds:.2f} s, ratio {theirs['seconds'] / seconds:.2f}"
    )


def frames_of(*paths):
    for path in paths:
        with av.open(path) as container:
            yield from container.decode(video=0)


def encode(path, frames, size, codec, **options):
    path.parent.mkdir(exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 24, options)
        stream.width, stream.height = size
        for number, frame in enumerate(frames):
            frame = frame.reformat(*size, "yuv420p")
            frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, 24), 0
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def repeat(source, path, seconds):
    """The same packets again and again, which needs no encoding."""
    path.parent.mkdir(exist_ok=True)
    with av.open(source) as first, av.open(path, "w") as out:
        stream, length = (
            out.add_stream_from_template(first.streams.video[0]),
            first.streams.video[0].duration,
        )
        for turn in range(round(seconds / (length * first.streams.video[0].time_base))):
            with av.open(source) as container:
                for packet in container.demux(video=0):
                    if packet.dts is not None:
                        packet.pts, packet.dts = (
                            packet.pts + turn * length,
                            packet.dts + turn * length,
                        )
                        packet.stream = stream
                        out.mux(packet)
    return path


def index(video, *options, **variables):
    library = video.parent / ".library"
    shutil.rmtree(library, ignore_errors=True)
    return run(*LOOKALIKE, "index", video.parent, "--library", library, *options, **variables)


def edited(args, scratch):
    video, sample = scratch / "edited" / "a.mp4", scratch / "sample" / "a.mp4"
    if not sample.exists():
        films = frames_of(*sorted((args.data / "films").iterdir()))
        encode(video, films, (1280, 720), "libx264", preset="veryfast")
        encode(sample, islice(frames_of(video), 240, 264), (640, 360), "libx264")

    def timed(**variables):
        index(sample, **variables)  # builds the model and compiles, once
        return index(video, **variables)

    def decode():
        with av.open(video) as container:
            container.streams.video[0].thread_type = "AUTO"
            return sum(1 for _ in container.decode(video=0)) / 24

    length, decoding, ours = decode(), best_of(1, decode), timed()
    print(f"720p: {length / ours.seconds:.1f}x real time, {ours.seconds / decoding:.1f}x decoding")
    if args.released:
        # A cache of its own, as each version would replace the other's built model.
        cache = scratch / "released-cache"
        theirs = timed(PYTHONPATH=args.released.absolute() / "src", LOOKALIKE_CACHE=cache)
        print(
            f"released: {length / theirs.seconds:.1f}x real time; "
            f"ratio {theirs.seconds / ours.seconds:.2f}; by processor time "
            f"{theirs.processor_seconds:.1f} s to {ours.processor_seconds:.1f} s"
        )


def quick(args, scratch):
    frames = islice(frames_of(args.data / "films" / "bunny.webm"), 400, 448)
    options = {
        "preset": "ultrafast",
        "x265-params": "log-level=none:keyint=24:bitrate=40000:open-gop=0",
    }
    shot = encode(scratch / "shot.mp4", frames, (3840, 2160), "libx265", **options)
    video = repeat(shot, scratch / "4k" / "a.mp4", 80)
    full, rough = index(video).seconds, index(video, "--quick").seconds
    print(f"80 s of 4K HEVC: full {full:.1f} s, quick {rough:.1f} s, ratio {full / rough:.1f}")


def memory(args, scratch):
    frames = islice(frames_of(args.data / "shots" / "news.mp4"), 450, 1290)
    source = encode(scratch / "news.mp4", frames, (352, 240), "libx264", preset="ultrafast")
    peaks = [index(repeat(source, scratch / f"{n}" / "a.mp4", 60 * n)).peak_mb for n in (6, 60)]
    print(f"6 min {peaks[0]:.0f} MB, 60 min {peaks[1]:.0f} MB, ratio {peaks[1] / peaks[0]:.2f}")


def main():
    parts = {function.__name__: function for function in (shots, edited, quick, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with shots.json, shots/ and films/")
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--peer", help="a Python with peers/requirements.txt")
    parser.add_argument("--released", type=Path, help="a checkout of an earlier version")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep what is built")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (args.keep or Path(scratch)).absolute()
        work.mkdir(parents=True, exist_ok=True)
        for name in args.parts:
            parts[name](args, work)


if __name__ == "__main__":
    main()

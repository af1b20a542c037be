"""Locating five-second clips that were cut from films and edited at random. Needs `ffmpeg`."""

import argparse
import json
import random
import subprocess
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import lookalike

INDEXED = ["films/bunny.webm", "films/sintel.mp4", "films/tears-of-steel.webm", "shots/news.mp4"]
OTHER = "shots/ngc.mp4"
# More dark and slow footage. Upside down, it is not the film that it is made from.
MADE = {
    "space.mkv": (OTHER, "vflip"),
    "night.mkv": (INDEXED[2], "vflip,trim=30:45,setpts=3*(PTS-STARTPTS),lutyuv=y=16+(val-16)/3"),
}
SECONDS = 5
SLACK = 0.5  # seconds by which a time may be out
SCENES = ["dark", "still", "slow", "any"]
EDITS = ["borders", "tone", "borders and tone"]
COLORS = ["black", "black", "white", "gray", "0x202020", "navy", "red", "0xe0d0a0"]


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", "-y", "-threads", "1", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def encode(path, *source, filters, crf, preset):
    options = ["-an", "-threads", 1, "-preset", preset, "-crf", crf, "-pix_fmt", "yuv420p"]
    ffmpeg(*source, "-vf", filters, *options, path)


def small_copies(data, folder):
    """For each film, a copy that is quick to cut clips from."""
    recipes = {film: (data / film, "scale=320:-2:flags=area") for film in [*INDEXED, OTHER]}
    copies = {film: folder / f"{Path(film).stem}.mkv" for film in [*recipes, *MADE]}
    recipes |= {name: (copies[film], filters) for name, (film, filters) in MADE.items()}
    for film, (source, filters) in recipes.items():
        if not copies[film].exists():
            encode(copies[film], "-i", source, filters=filters, crf=12, preset="ultrafast")
    return copies


def starts_by_scene(film):
    """The seconds at which each sort of scene begins. Stretches that are half blank are none."""
    raw = ffmpeg("-i", film, "-vf", "fps=2,scale=32:18,format=gray", "-f", "rawvideo", "-")
    frames = np.frombuffer(raw, np.uint8).reshape(-1, 32 * 18).astype(float)
    stretches = np.lib.stride_tricks.sliding_window_view(frames[:-2], 2 * SECONDS, axis=0)
    shown = np.flatnonzero((stretches.std(axis=1) > 2).mean(axis=1) > 0.5)
    light = stretches[shown].mean(axis=(1, 2))
    change = np.abs(np.diff(stretches[shown])).mean(axis=(1, 2))
    by_light, by_change = (shown[np.argsort(each)] / 2 for each in (light, change))
    tenth = len(shown) // 10
    sorts = by_light[: 2 * tenth], by_change[:tenth], by_change[tenth : 3 * tenth], shown / 2
    return {scene: starts.tolist() for scene, starts in zip(SCENES, sorts, strict=True)}


def borders(rng):
    across, down = (rng.uniform(1.06, 1.6) for _ in range(2))
    across, down = rng.choice([(across, 1), (1, down), (across, down)])
    x, y = rng.choice([(0.5, 0.5), (0.5, 0.5), (rng.random(), rng.random())])
    size = f"2*trunc(iw*{across:.2f}/2):2*trunc(ih*{down:.2f}/2)"
    return f"pad={size}:(ow-iw)*{x:.2f}:(oh-ih)*{y:.2f}:{rng.choice(COLORS)}"


def tone(rng):
    contrast, gamma = 2 ** rng.uniform(-1, 0.8), 2 ** rng.uniform(-0.7, 0.7)
    return f"eq=contrast={contrast:.2f}:gamma={gamma:.2f}:brightness={rng.uniform(-0.1, 0.15):.2f}"


def make(data, folder, seed, count):
    """Write clips, of which every sixth is from a film that is not indexed, and list them."""
    rng, clips = random.Random(seed), []
    copies = small_copies(data, folder)
    starts = {film: starts_by_scene(copy) for film, copy in copies.items()}
    for number in range(count):
        film = OTHER if number % 6 == 5 else rng.choice([*INDEXED, *MADE])
        scene, edit = rng.choice(SCENES), rng.choice(EDITS)
        start = round(rng.choice(starts[film][scene]) + rng.uniform(0, 0.5), 2)
        steps = [step(rng) for step in (borders, tone) if step.__name__ in edit]
        rng.shuffle(steps)
        rate, width = rng.choice([8, 10, 12, 15, 20, 25, 30]), rng.choice([160, 240, 320])
        filters = ",".join([f"fps={rate}", *steps, f"scale={width}:-2"])
        crf, name = rng.choice([26, 30, 34, 38]), f"{seed}-{number}.mp4"
        source = "-ss", start, "-t", SECONDS, "-i", copies[film]
        encode(folder / name, *source, filters=filters, crf=crf, preset="veryfast")
        how = {"scene": scene, "edit": edit, "filters": filters, "crf": crf}
        clips.append({"name": name, "film": film, "start": start, **how})
    return clips


def outcome(clip, hits):
    if any(hit.path.name != Path(clip["film"]).name for hit in hits):
        return "false match"
    if not hits:
        return "rightly nothing" if clip["film"] == OTHER else "missed"
    if abs(hits[0].offset - clip["start"]) > SLACK:
        return "mistimed"
    early, late = hits[0].start - clip["start"], clip["start"] + SECONDS - hits[0].end
    return "whole" if max(early, late) <= SLACK else "in part"


def score(library, folder, clips):
    counts, began = defaultdict(Counter), time.process_time()
    for clip in clips:
        try:
            result = outcome(clip, library.locate(folder / clip["name"]))
        except lookalike.LookalikeError as error:  # a blank clip is tried as a picture
            print(error)
            result = outcome(clip, [])
        if result not in ("whole", "rightly nothing"):
            print(result, *clip.values(), flush=True)
        for group in ("all", clip["scene"], clip["edit"]):
            counts[group][result] += 1
    for group in ("all", *SCENES, *EDITS):
        print(f"{group}: {dict(counts[group].most_common())}")
    print(f"{(time.process_time() - began) / len(clips):.2f} s of processor time for a clip")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with films/ and shots/")
    parser.add_argument("folder", type=Path, help="keeps the clips and the library between runs")
    parser.add_argument("--seed", type=int, default=4)
    parser.add_argument("--count", type=int, default=120)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    listing = args.folder / f"{args.seed}-{args.count}.json"
    if not listing.exists():
        listing.write_text(json.dumps(make(args.data, args.folder, args.seed, args.count)))
    with lookalike.Library(args.folder / "library") as library:
        films = [args.data / film for film in INDEXED] + [args.folder / name for name in MADE]
        library.index(films, features=["fingerprint"], jobs=1)
        score(library, args.folder, json.loads(listing.read_text()))


if __name__ == "__main__":
    main()

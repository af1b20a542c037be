"""Records the hits and scores of varied queries, to show that a change leaves them as they were.

Usage: regression.py DATA WORK

DATA has the evaluation tasks. The first run builds a mixed library in WORK and records its answers
there. Each later run lists the queries whose answers differ, and compares the time that they took.
"""

import json
import shutil
import sys
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np

import lookalike
from lookalike.features import DEFAULTS
from lookalike.search import shortlist

SAMPLES = {
    "objects/*.jpg": 24,
    "categories/*.jpg": 50,
    "covers/references/*.jpg": 12,
    "formats/exif-samples/*.jpg": 12,
    "clips/*.mp4": 4,
    "sounds/*/*": 20,
    "recordings/*.ogg": 2,
    "meshes/*/*": 10,
    "motions/*.bvh": 12,
}
FEATURES = [*DEFAULTS, "appearance", "shape", "regions", "objects", "aggregate"]
FIELDS = ("score", "good", "start", "end", "time", "page", "box", "text", "distance", "inliers")


def build(library, data, media):
    for pattern, count in SAMPLES.items():
        paths = sorted(data.glob(pattern))
        (folder := media / pattern.partition("/")[0]).mkdir(parents=True)
        for path in paths[:: max(len(paths) // count, 1)][:count]:
            shutil.copyfile(path, folder / f"{path.parent.name}-{path.name}")
    film = min((media / "clips").iterdir())
    film.with_suffix(".srt").write_text("1\n00:00:01,000 --> 00:00:02,500\nA quiet morning\n")
    library.index(media, FEATURES)
    photos = sorted((media / "categories").iterdir())
    library.tag(photos[:8], "trip/africa")
    library.learn("buses", like=photos[15:18], unlike=photos[:3])
    library.import_vectors("mine2", np.random.default_rng(0).normal(size=(50, 8)), photos)


def queries(data, media):
    """By name, a method of `Library` and its keyword arguments."""

    def held(folder, number=0):
        return sorted(path for path in (media / folder).iterdir() if path.suffix != ".srt")[number]

    bus, other_bus, beach = (held("categories", number) for number in (15, 16, 6))
    outside, clip = data / "categories/302.jpg", held("clips", 1)
    cover, sketch = data / "covers/photos/book-001-phone.jpg", min(data.glob("sketches/drawings/*"))
    searches = {
        "text": {"text": "a red bus"},
        "text that is absent": {"text": "a submarine"},
        "text and not": {"text": {"animals": 1, "horses": -1}},
        "two texts": {"text": {"a beach": 1, "people": 2}, "fusion": "min"},
        "only not": {"text": {"dinosaurs": -1}},
        "text in videos": {"text": "a rabbit", "kind": "video"},
        "text in models": {"text": "a chair", "kind": "mesh"},
        "a class of object": {"text": "dog"},
        "a relation": {"text": "a person left of a person"},
        "regions": {"text": "blue above green", "features": ["regions"]},
        "text and unlike": {"text": "a bus", "unlike": [bus]},
        "text and like": {"text": "in a city", "like": [bus]},
        "text and colour": {"text": "flowers", "color": "yellow"},
        "text and words": {"text": "a street", "words": "categories"},
        "text within": {"text": "a bus", "within": 0.93},
        "like": {"like": bus},
        "like from outside": {"like": outside},
        "like a cover": {"like": cover},
        "like a box": {"like": outside, "box": (20, 20, 150, 120)},
        "feedback": {"like": [bus, other_bus], "unlike": [beach]},
        "weighted examples": {"like": {bus: 2, beach: 1}, "weights": {"color": 2}},
        "avoided example": {"text": "a bus", "like": bus, "weights": {"like": -1}},
        "like a clip": {"like": clip},
        "like a frame": {"like": clip, "at": 1.0},
        "like a sound": {"like": held("sounds")},
        "like a model": {"like": held("meshes")},
        "like a take": {"like": held("motions"), "unlike": held("motions", 5)},
        "a model among pictures": {"like": held("meshes"), "kind": "image"},
        "by motion": {"like": clip, "features": ["motion"]},
        "by colour, with marks": {"like": [bus, other_bus], "features": ["color", "texture"]},
        "by colour, and unlike": {"color": "red", "unlike": bus, "features": ["color"]},
        "by keypoints and colour": {"like": cover, "features": ["keypoints", "color"]},
        "by objects in a box": {"like": bus, "box": (9, 9, 200, 150), "features": ["objects"]},
        "by a vector": {"like": np.ones(8), "features": ["mine2"]},
        "within a distance": {"like": bus, "features": ["color"], "within": 1.0},
        "through a tree": {"like": bus, "features": ["texture"], "index": "kdtree"},
        "a palette": {"color": "navy:60%, white"},
        "a sketch": {"sketch": sketch},
        "a sketch and text": {"sketch": sketch, "text": "a dinosaur", "fusion": "product"},
        "words": {"words": "nikon"},
        "subtitles": {"words": "morning"},
        "a concept": {"concept": "buses"},
        "tags": {"text": "people", "tag": "trip and not buses"},
        "dates": {"after": "2005", "before": "2009"},
        "a place": {"near": (43.46, 11.88, 50)},
        "camera and size": {"camera": "canon", "min_size": 50},
        "where": {"text": "a photo", "where": "iso < 400 or width > 500"},
        "a folder": {"like": bus, "folder": media / "objects"},
        "text for sounds": {"text": "a dog", "kind": "audio"},
        "a sound and a picture": {"like": [bus, held("sounds")]},
        "text by colour": {"text": "a bus", "features": ["color"]},
        "by fingerprint": {"like": bus, "features": ["fingerprint"]},
    }
    for feature in [*FEATURES[:2], "color", "texture", "edges", *FEATURES[-5:], "mine2"]:
        searches[f"by {feature}"] = {"like": bus, "features": [feature]}
    for rule in ("learned", "sum", "product", "min", "early"):
        searches[rule] = {"like": bus, "features": ["color", "texture", "edges"], "fusion": rule}
    searches["early with embeddings"] = {"like": bus, "fusion": "early"}
    located = {"a cover": cover, "a clip": clip, "a sound": held("recordings"), "none": outside}
    return {name: ("search", arguments) for name, arguments in searches.items()} | {
        f"locate {name}": ("locate", {"file": file}) for name, file in located.items()
    }


def answer(library, method, arguments):
    try:
        hits = getattr(library, method)(**arguments)
    except lookalike.LookalikeError as error:
        return str(error)
    rows = [[hit.path.name, hit.explain, hit.shares, *map(asdict(hit).get, FIELDS)] for hit in hits]
    return json.loads(json.dumps([rows, hits.notice]), parse_float=lambda n: round(float(n), 5))


def main(data, work):
    record, media = work / "answers.json", work / "media"
    answers, seconds = {}, 0
    with lookalike.Library(work / "library") as library:
        if not media.exists():
            build(library, data, media)
        for size in (shortlist.LARGE, 50):  # the second takes the way of a large library
            shortlist.LARGE = size
            for name, (method, arguments) in queries(data, media).items():
                answers[f"{name}, from {size}"] = answer(library, method, arguments)
                began = time.process_time()
                answer(library, method, arguments)
                seconds += time.process_time() - began
    if not record.exists():
        record.write_text(json.dumps({"answers": answers, "seconds": seconds}))
    recorded = json.loads(record.read_text())
    differing = [name for name in answers if answers[name] != recorded["answers"].get(name)]
    print(*differing, sep="\n")
    print(f"{len(differing)} of {len(answers)} answers differ.")
    print(
        f"They took {seconds / recorded['seconds']:.2f} times the processor time ({seconds:.1f} s)."
    )
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main(*(Path(argument).resolve() for argument in sys.argv[1:])))

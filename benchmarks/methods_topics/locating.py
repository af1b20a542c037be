"""The settings of `locate`, and the claims of Schindler, Brown and Szeliski (2007) on places."""

import random
import shutil
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from lookalike.earth import kilometres
from lookalike.indexes import bags, vocabulary
from lookalike.ingest.maintenance.vocabulary import DESCRIPTORS_A_WORD, Training
from lookalike.locate import places

from .bench import compare
from .points import Bags, Collection

SETTINGS = ("keypoints", "keypoints(expansion=off)", "keypoints(verification=neighbourhood)")
ORIGIN, STEP = (51.0, -1.0), 0.01  # degrees: the places lie a kilometre apart, going north
STRANGERS = 20  # photos of no landmark, whose place is asked too
MISTAGGED, DRAWS = 0.2, 50
SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/"
 exif:GPSLatitude="{}" exif:GPSLongitude="{}"/>
</rdf:RDF></x:xmpmeta>"""


def _landmarks(bench):
    """A number for the landmark of each photo that shows one well, and of each that shows any."""
    clear, shown, numbers = {}, {}, {}
    for query in bench.task("buildings")["queries"]:
        members = frozenset([query["like"], *query["relevant"]])
        number = numbers.setdefault(members, len(numbers))
        clear |= dict.fromkeys((bench.data / name for name in sorted(members)), number)
        shown |= dict.fromkeys((bench.data / name for name in query["ignore"]), number)
    return clear, shown | clear


def _places(bench):
    """A number for each photo's place. One that shows no landmark is at a place of its own."""
    shown = _landmarks(bench)[1]
    first = max(shown.values()) + 1
    return {path: shown.get(path, n) for n, path in enumerate(bench.files("buildings"), first)}


def _position(place):
    return round(ORIGIN[0] + STEP * place, 4), ORIGIN[1]


@contextmanager
def _geotagged(bench):
    """A library of copies of the photos, each with its place in a sidecar."""
    (folder := bench.cache / "buildings").mkdir(parents=True, exist_ok=True)
    for path, place in _places(bench).items():
        if not (copy := folder / path.name).exists():
            copy.with_suffix(".xmp").write_text(SIDECAR.format(*_position(place)), encoding="utf-8")
            shutil.copyfile(path, copy)
    with bench.library("geotagged", folder, ["keypoints"]) as library:
        yield library


@contextmanager
def _without(library, copy):
    """Filters under which a photo can't find itself."""
    library.tag([copy], "asked")
    try:
        yield {"tag": "NOT asked"}
    finally:
        library.tag([copy], "asked", remove=True)


def locate(bench):
    """Query expansion, and spatial consistency in place of a fitted map."""
    queries, recalls = bench.task("buildings")["queries"], defaultdict(list)
    with _geotagged(bench) as library:
        for setting in SETTINGS:
            right = wrong = 0
            for query in queries:
                copy = bench.cache / query["like"]
                with _without(library, copy) as rest:
                    hits = library.locate(copy, query["box"], features=[setting], all=True, **rest)
                found = {f"buildings/{hit.path.name}" for hit in hits} - set(query["ignore"])
                right += len(found & set(query["relevant"]))
                wrong += len(found - set(query["relevant"]))
                recalls[setting].append(np.isin(query["relevant"], list(found)).mean())
            print(f"  {setting}: {right} right hits and {wrong} wrong", flush=True)
    compare(f"buildings, {len(queries)} queries: recall", recalls)


def place(bench):
    """`locate --place` on each photo of a landmark, and on photos of none, among all the others."""
    (clear, shown), truth = _landmarks(bench), _places(bench)
    strangers = random.Random(0).sample([p for p in truth if p not in shown], STRANGERS)
    answers = {}
    with _geotagged(bench) as library:
        for path in [*clear, *strangers]:
            with _without(library, copy := bench.cache / "buildings" / path.name) as rest:
                answers[path] = library.place_with_matches(copy, **rest)

    def verdict(found, wanted):
        if found is None:
            return "no answer"
        near = (
            n for n in wanted if kilometres(found.latitude, found.longitude, *_position(n)) < 0.25
        )
        return "wrong" if next(near, None) is None else "right"

    print("  landmarks:", dict(Counter(verdict(answers[p][0], [clear[p]]) for p in clear)))
    placed = sum(verdict(answers[p][0], set(clear.values())) == "right" for p in strangers)
    print(f"  {placed} of {STRANGERS} other photos are put at a landmark")

    chance, right = random.Random(0), defaultdict(list)
    for path in (path for path in clear if answers[path][1]):
        draws = [[_mistagged(hit, chance) for hit in answers[path][1]] for _ in range(DRAWS)]
        for name, voters in (("the best match", 1), ("the vote", None)):
            verdicts = [verdict(places.vote(hits[:voters]), [clear[path]]) for hits in draws]
            right[name].append(verdicts.count("right") / DRAWS)
    compare(f"with {MISTAGGED:.0%} of the tags moved: share of the answers that are right", right)


def _mistagged(hit, chance):
    if chance.random() >= MISTAGGED:
        return hit
    elsewhere = _position(-chance.randrange(1, 1000))
    return replace(hit, metadata=replace(hit.metadata, place=elsewhere))


def informative(bench):
    """Trees of all points, of each place's informative half, and of a random half.

    Each half of the queries is asked of trees that were trained without its photos.
    """
    collection, truth = Collection.of(bench, "buildings"), _places(bench)
    generic, clear = Bags(collection).words, list(_landmarks(bench)[0])
    rows = defaultdict(list)
    for held_out in (clear[::2], clear[1::2]):
        known = [row for row, path in enumerate(collection.paths) if path not in held_out]
        descriptors = np.concatenate([collection.points[row].descriptors for row in known])
        pictures = np.repeat(known, [len(generic[row]) for row in known])
        places_of = np.array([truth[path] for path in collection.paths])[pictures]
        words = np.concatenate([generic[row] for row in known])
        chosen = vocabulary.informative(words, pictures, places_of, Training.keep)
        drawn = np.random.default_rng(0).choice(len(words), len(chosen), replace=False)
        queries = [q for q in collection.queries if bench.data / q["like"] in held_out]
        for name, kept in (("a random half", drawn), ("informative", chosen), ("all", slice(None))):
            size = len(chosen) // DESCRIPTORS_A_WORD
            tree = vocabulary.train(descriptors[kept], size, Training.branching)
            bagged = Bags(replace(collection, queries=queries), tree)
            rows[name] += bagged.precisions(bags.normalised_votes)
    compare(f"buildings, {size:,} words, normalised votes: mAP", rows)

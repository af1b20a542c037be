"""Searching captions by their words, and Boolean filters on metadata and tags."""

import csv
import operator
import random
import re
from collections import defaultdict

from .bench import compare

QUERIES = 200
WORD = re.compile(r"\w{4,}")  # which leaves out most words that say nothing
DEPTH = 2  # of a Boolean query
COMPARISONS = {"<": operator.lt, ">=": operator.ge}


def words(bench):
    """Two words that are drawn from a caption find its photo, by BM25 and in no order."""
    captions = {q["relevant"][0]: q["text"] for q in bench.task("captions")["queries"]}
    chance, ranks = random.Random(0), defaultdict(list)
    with bench.library("captions", bench.data / "captions", ["edges"]) as library:
        with (table := bench.cache / "captions.csv").open("w", encoding="utf-8", newline="") as out:
            rows = ((bench.data / name, caption) for name, caption in captions.items())
            csv.writer(out).writerows([("path", "description"), *rows])
        library.import_metadata(table, "path")
        usable = {name: sorted(set(WORD.findall(text.lower()))) for name, text in captions.items()}
        for name in chance.sample([name for name in usable if len(usable[name]) >= 2], QUERIES):
            typed = " ".join(chance.sample(usable[name], 2))
            found = [hit.path for hit in library.search(words=typed, all=True)]
            rank = found.index(bench.data / name) + 1 if bench.data / name in found else None
            ranks["BM25"].append(1 / rank if rank else 0)
            shuffled = sum(1 / (n + 1) / len(found) for n in range(len(found)))
            ranks["the same matches, shuffled"].append(shuffled if rank else 0)
            ranks["found at any rank"].append(bool(rank))
    compare(f"{QUERIES} queries of {len(captions)} captions: mean reciprocal rank", ranks)


def filters(bench):
    """Random Boolean queries on files of many formats, against sets made from ExifTool's values."""
    folder = bench.data / "formats"
    with (folder / "expected.tsv").open(encoding="utf-8", newline="") as file:
        facts = {folder / row["path"]: row for row in csv.DictReader(file, delimiter="\t")}
    # A note that something else is acceptable marks a value that readers may differ on.
    facts = {
        p: r for p, r in facts.items() if r["media"] == "image" and "acceptable" not in r["note"]
    }
    chance, exact, partial = random.Random(0), 0, 0
    with bench.library("formats", sorted(facts), ["edges"]) as library:
        for _ in range(QUERIES):
            where, wanted = _query(chance, facts, DEPTH)
            found = {hit.path for hit in library.search(where=where, all=True)}
            exact += found == wanted
            partial += 0 < len(wanted) < len(facts)
            if found != wanted:
                print(f"  {where}: wrong for {sorted(path.name for path in found ^ wanted)}")
    print(f"  {exact} of {QUERIES} are exact on {len(facts)} files; {partial} pass some, not all")


def _query(chance, facts, depth):
    """A condition for `--where`, and the files that pass it."""
    if not depth:
        return _comparison(chance, facts)
    (first, ours), (second, theirs) = (_query(chance, facts, depth - 1) for _ in range(2))
    return chance.choice(
        [
            (f"({first} and {second})", ours & theirs),
            (f"({first} or {second})", ours | theirs),
            (f"({first} and not {second})", ours - theirs),
            (f"(not {first} or {second})", set(facts) - ours | theirs),
        ]
    )


def _comparison(chance, facts):
    field = chance.choice(["width", "height", "taken", "latitude", "longitude"])
    sign, compared = chance.choice(list(COMPARISONS.items()))
    # Dates are compared by the day, and numbers with a value that no rounding comes near.
    read = (lambda text: text[:10]) if field == "taken" else float
    values = {path: read(row[field]) for path, row in facts.items() if row[field]}
    value = chance.choice(list(values.values()))
    value = value if field == "taken" else round(value + chance.choice([-0.5, 0.5]), 2)
    return f"{field} {sign} {value}", {path for path, v in values.items() if compared(v, value)}

"""Search, status, browsing, the map and adding files, in a library of a million items.

Its embeddings are random mixtures of three real ones. The libraries are kept in FOLDER.
"""

import argparse
import json
import os
import shutil
import sqlite3
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import fmean, median

import numpy as np
import psutil
from measure import LOOKALIKE, best_of, run

import lookalike
from lookalike.features.semantic import Semantic
from lookalike.store.catalogue import DATABASE, connect

BLOCK = 20_000
SEMANTIC = "(SELECT id FROM recipe WHERE key LIKE 'semantic/%')"
SHARES = {"half": 0.5, "some": 0.01, "few": 0.0001}


def fill(home, photos, real, count):
    """One real photo, whose thumbnail the made-up items borrow, and then those."""
    rng = np.random.default_rng(0)
    with lookalike.Library(home) as library:
        (seed := home.with_name(f"{home.name}-seed")).mkdir(exist_ok=True)
        shutil.copy(min(photos.iterdir()), seed)
        library.index([seed], ["semantic"])
    db = connect(home / DATABASE)
    db.isolation_level = "DEFERRED"
    db.execute("INSERT INTO root VALUES (2, ?, '', 1)", (b"/archive",))
    for start in range(2, count + 1, BLOCK):
        ids = range(start, min(start + BLOCK, count + 1))
        shares = rng.dirichlet([1, 1, 1], len(ids)).astype("f4")
        rows = np.einsum("nk,nkd->nd", shares, real[rng.integers(len(real), size=shares.shape)])
        rows = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype("<f2")
        facts = [(i, b"%d/%d.jpg" % (i // 1000, i), taken(i, count), camera(rng)) for i in ids]
        db.executemany(
            """INSERT INTO content (id, digest, size, kind, metadata, parts, cues)
               SELECT ?1, CAST(?1 AS BLOB), ?1, kind, metadata, 1, cues
               FROM content WHERE id = 1""",
            zip(ids),
        )
        db.executemany(
            """INSERT INTO file (id, root, path, size, mtime, ctime, inode, device, sidecars,
                                 content, taken, camera)
               VALUES (?1, 2, ?2, ?1, 0, 0, ?1, 0, x'', ?1, ?3, ?4)""",
            facts,
        )
        db.executemany(
            "INSERT INTO item (id, content, position, width, height, rough) "
            "VALUES (?1, ?1, 0, 4000, 3000, 0)",
            zip(ids),
        )
        db.executemany(f"INSERT INTO extraction VALUES ({SEMANTIC}, ?)", zip(ids))
        db.executemany(
            f"INSERT INTO value (item, recipe, data) VALUES (?, {SEMANTIC}, ?)",
            zip(ids, map(np.ndarray.tobytes, rows), strict=True),
        )
        db.commit()
    db.close()
    with lookalike.Library(home) as library:
        library.index([seed])  # which writes the segments


def taken(item, count):
    return (datetime(2000, 1, 1) + timedelta(days=9000 * item / count)).isoformat()


def camera(rng):
    draw = rng.random()
    return " ".join(name for name, share in SHARES.items() if draw < share)


def timed(action):
    began = time.perf_counter()
    result = action()
    return time.perf_counter() - began, result


def stored(home):
    db = sqlite3.connect(home / DATABASE)
    cameras = [name for (name,) in db.execute("SELECT camera FROM file ORDER BY content")]
    rows = np.empty((len(cameras), 768), np.float32)
    sql = f"SELECT data FROM value WHERE recipe = {SEMANTIC} ORDER BY id"
    for row, (data,) in enumerate(db.execute(sql)):
        rows[row] = np.frombuffer(data, "<f2")
    return rows, cameras


def searches(home, texts):
    """Text vectors are remembered, so the searches that are timed embed nothing."""
    vectors = {text: Semantic().text_vector(text) for text in texts}
    with lookalike.Library(home) as library:
        for file in home.rglob("*.*"):  # into the page cache, as the scan's rows are in memory
            if file.is_file():
                with file.open("rb") as opened:
                    while opened.read(1 << 24):
                        pass
        library.search("something else")
        ours = {text: timed(lambda t=text: library.search(t)) for text in texts}
        memory = psutil.Process().memory_info()
        print(f"resident, less mapped files: {(memory.rss - memory.shared) >> 20} MB")
        filtered = {
            name: {t: timed(lambda t=t, n=name: library.search(t, camera=n)) for t in texts[:20]}
            for name in SHARES
        }
        for name in ("status", "browse", "map"):
            if hasattr(library, name):
                print(f"{name}: {timed(getattr(library, name))[0]:.2f} s")

    rows, cameras = stored(home)

    def exact(text, allowed=slice(None)):
        products = (rows @ vectors[text])[allowed]
        return np.argpartition(-products, 20)[:20] if len(products) > 20 else np.argsort(-products)

    def recall(answers, allowed):
        found = [
            np.isin(allowed[exact(text, allowed)] + 1, [hit.item for hit in hits]).mean()
            for text, (_, hits) in answers.items()
        ]
        return (
            f"recall@20 {fmean(found):.3f}, {1000 * median(s for s, _ in answers.values()):.1f} ms"
        )

    scan = median(timed(lambda t=text: exact(t))[0] for text in texts[:20])
    ratio = scan / median(seconds for seconds, _ in ours.values())
    print(f"exact scan {1000 * scan:.0f} ms; ours {ratio:.1f} times as fast")
    print("no filter:", recall(ours, np.arange(len(rows))))
    for name, answers in filtered.items():
        allowed = np.flatnonzero([name in camera for camera in cameras])
        print(f"keeping {SHARES[name]:.2%}:", recall(answers, allowed))


def adding(home, folder):
    seconds = run(*LOOKALIKE, "index", folder, "--features", "semantic", "--library", home).seconds
    run(*LOOKALIKE, "forget", folder, "--library", home)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("embeddings", type=Path, help="a .npy of real ones, from `vectors export`")
    parser.add_argument("captions", type=Path, help="a task file of text queries")
    parser.add_argument("photos", type=Path, help="a folder of 100 photos or more")
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--searches-only", action="store_true")
    args = parser.parse_args()
    large, small, new = (args.folder / name for name in (str(args.count), "1000", "new"))
    for home in (large, small):
        if not home.exists():
            fill(home, args.photos, np.load(args.embeddings), int(home.name))
    searches(large, [q["text"] for q in json.loads(args.captions.read_text())["queries"][:100]])
    if args.searches_only:
        return

    ask = (*LOOKALIKE, "search", "a dog on a beach", "--library")
    slow, fast = (best_of(5, lambda h=home: run(*ask, h)) for home in (large, small))
    print(f"cold search {slow:.2f} s, {slow / fast:.2f} times that with 1,000 items")
    new.mkdir(exist_ok=True)
    for photo in sorted(args.photos.iterdir())[-100:]:
        shutil.copy(photo, new)
    slow, fast = (adding(home, new) for home in (large, args.folder / "empty"))
    print(
        f"adding {len(os.listdir(new))} photos {slow:.1f} s, {slow / fast:.2f} times that in none"
    )


if __name__ == "__main__":
    main()

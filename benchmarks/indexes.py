"""Each index's speed-up over the scan, and its recall, against dimension. On one thread.

The rows are mixtures of real embeddings, projected on their first principal axes. The queries are
other embeddings. An exact index is dropped once it is far slower than the scan.
"""

import argparse
import json
from pathlib import Path
from time import process_time

import faiss  # noqa: F401  (loaded now, so that its threads are limited too)
import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from lookalike.indexes import spatial
from lookalike.indexes.vectors import unit_rows

DIMENSIONS = (2, 4, 8, 16, 32, 64, 128, 256, 768)
NAMES = (*spatial.NAMES[1:], "pca8+kdtree")
QUERIES, PASSES = 40, 5
SLOW = 0.2  # of the scan's speed


def mixtures(real, count, chance):
    """Each is mostly one embedding, with some of two others."""
    rows = real[chance.integers(len(real), size=count)]
    for _ in range(2):
        shares = chance.uniform(0, 0.7, (count, 1)).astype(np.float32)
        rows += shares * real[chance.integers(len(real), size=count)]
    return unit_rows(rows)


def trial(name, rows, queries, count):
    spatial.build(name, rows[:300])  # imports
    began = process_time()
    index = spatial.build(name, rows)
    index.nearest(queries[0], count)
    built, seconds = process_time() - began, []
    for _ in range(PASSES):
        began = process_time()
        found = [index.nearest(query, count) for query in queries]
        seconds.append((process_time() - began) / len(queries))
    return built, min(seconds), found, index.exact


def measure(real, options):
    chance = np.random.default_rng(0)
    asked, real = np.split(chance.permutation(real), [QUERIES])
    mixed = mixtures(real, options.rows, chance)
    axes = np.linalg.svd(real - real.mean(axis=0), full_matrices=False)[2]
    beaten = set()
    for dimensions in options.dimensions:
        rows, queries = (x @ axes[:dimensions].T for x in (mixed, asked))
        _, scan, truths, _ = trial("scan", rows, queries, options.count)
        for name in (name for name in options.indexes if name not in beaten):
            built, seconds, found, exact = trial(name, rows, queries, options.count)
            if exact and scan / seconds < SLOW:
                beaten.add(name)
            yield {
                "index": name,
                "dimensions": rows.shape[1],
                "speed_up": round(scan / seconds, 2),
                "recall": round(np.mean([*map(np.isin, truths, found)]), 3),
                "ms": round(1000 * seconds, 3),
                "build_s": round(built, 2),
            }


def plot(results, options):
    figure = Figure(figsize=(10, 4.4), dpi=110, layout="constrained")
    speed, recall = figure.subplots(1, 2, sharex=True)
    for name, marker in zip(options.indexes, "os^Dv<>PX*" * 5, strict=False):
        own = [result for result in results if result["index"] == name]
        for axes, key in (speed, "speed_up"), (recall, "recall"):
            points = [r["dimensions"] for r in own], [r[key] for r in own]
            axes.plot(*points, marker=marker, fillstyle="none", label=name)
    speed.axhline(1, color="black", linewidth=1)
    speed.set(xscale="log", yscale="log", ylabel="Speed-up over the exact scan")
    speed.yaxis.set_major_formatter("{x:g}x")
    recall.set(ylabel=f"Recall@{options.count}", ylim=(0, 1.03))
    for axes in speed, recall:
        axes.set_xticks(options.dimensions, map(str, options.dimensions))
        axes.tick_params("x", which="minor", bottom=False)
        axes.set_xlabel("Dimensions")
        axes.grid(alpha=0.3)
    figure.legend(*speed.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle(f"The {options.count} nearest of {options.rows:,} rows")
    figure.savefig(options.plot)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("embeddings", type=Path, help="an (n, d) .npy, with n in the thousands")
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--dimensions", type=int, nargs="+", default=DIMENSIONS)
    parser.add_argument("--indexes", nargs="+", default=NAMES)
    parser.add_argument("--plot", type=Path)
    options, results = parser.parse_args(), []
    with threadpool_limits(1):
        for result in measure(np.load(options.embeddings).astype(np.float32), options):
            print(json.dumps(result), flush=True)
            results.append(result)
    if options.plot:
        plot(results, options)


if __name__ == "__main__":
    main()

"""What the experiments share: the tasks, what has been extracted, and mean average precision."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookalike import Library
from lookalike.evaluation.metrics import average_precision
from lookalike.search.examples import Example

RESAMPLES = 2000


@dataclass(frozen=True)
class Bench:
    data: Path
    cache: Path

    def task(self, name):
        return json.loads((self.data / f"{name}.json").read_text(encoding="utf-8"))

    def files(self, folder):
        return sorted((self.data / folder).iterdir())

    def kept(self, name, make):
        """What `make` returns, computed only if the cache lacks it."""
        file = self.cache / f"{name}.pickle"
        if not file.exists():
            value = pickle.dumps(make())
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(value)
        return pickle.loads(file.read_bytes())

    @contextmanager
    def library(self, name, paths, features):
        with Library(self.cache / name) as library:
            with ThreadPoolExecutor(1) as thread:
                library.index(paths, features, executor=thread)
            yield library

    def precision_of(self, query, ranked):
        """The average precision of some paths, best first, as the answer to a task's query."""
        ignored = {self.data / name for name in query.get("ignore", [])}
        wanted = {self.data / name for name in query["relevant"]} - ignored
        right = [path in wanted for path in dict.fromkeys(ranked) if path not in ignored]
        return average_precision(right, len(wanted))


def picture(path, feature):
    return Example(path).part(feature.resolution)[0]


def by_score(paths, scores):
    return [paths[row] for row in np.argsort(-scores, kind="stable")]


def compare(title, rows):
    """Print the mean of each row's figures, which are one for each query.

    After the first row comes the 95% interval of its difference from the first, by the bootstrap.
    """
    print(title)
    baseline = None
    for name, figures in rows.items():
        figures, interval = np.asarray(figures, float), ""
        if baseline is None:
            baseline = figures
        else:
            draws = np.random.default_rng(0).choice(figures - baseline, (RESAMPLES, len(figures)))
            interval = "  ({:+.3f} to {:+.3f})".format(*np.quantile(draws.mean(1), [0.025, 0.975]))
        print(f"  {name}: {figures.mean():.3f}{interval}", flush=True)

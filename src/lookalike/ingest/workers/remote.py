"""What a cluster's worker does with a job.

It decodes in processes of its own, as the local pool does, so a file that crashes or hangs a
decoder never costs the cluster a worker.
"""

import functools
import hashlib
import multiprocessing
import multiprocessing.util
import pickle
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from lookalike.errors import LookalikeError, reason
from lookalike.features.base import Feature
from lookalike.ingest.workers import extract
from lookalike.ingest.workers.extract import Blocked, Job, Outcome, PartJob, Read
from lookalike.ingest.workers.pool import WorkerLostError, WorkerPool
from lookalike.store.files import Stamp

IDLE_SECONDS = 60  # after which the models are unloaded

Recipes = tuple[tuple[str, Feature], ...]  # by the indexer's keys


@dataclass(frozen=True)
class Order:
    recipes: Recipes
    job: Job | PartJob  # without its features, which are the worker's own
    keys: dict[int, str]  # of the job's recipes


@dataclass(frozen=True)
class Reply:
    outcome: Outcome  # Blocked if this worker doesn't see the file as the indexer did
    notes: list[str]


@functools.cache
def edition() -> str:
    """The version, and a digest of the code: two checkouts may bear one number."""
    digest = hashlib.sha256()
    for file in sorted(Path(__file__).parents[2].rglob("*.py")):
        digest.update(file.read_bytes())
    from importlib import metadata  # slow to import

    return f"{metadata.version('lookalike')} ({digest.hexdigest()[:8]})"


def serve(wanted: str, pickled: bytes, threads: int) -> bytes:
    """An Order to a Reply, or to the job's own error. Whatever is raised disqualifies the worker.

    Every version must keep this signature, so that it can say that it is another.
    """
    if edition() != wanted:
        raise RuntimeError(f"it has Lookalike {edition()}, not {wanted}")
    order: Order = pickle.loads(pickled)
    with _station(order.recipes, threads) as station:
        features = {recipe: station.features[key] for recipe, key in order.keys.items()}
        try:
            outcome = _run(station.pool, replace(order.job, features=features))
        except LookalikeError:
            raise
        except Exception as error:
            return pickle.dumps(error)
        return pickle.dumps(Reply(outcome, list(station.pool.notes)))


def _run(pool: WorkerPool, job: Job | PartJob) -> Outcome:
    other = Blocked("is another file there")
    try:
        if Stamp.of(job.path.stat()).version != job.stamp.version:
            return other
        outcome = pool.submit(extract.run, job).result()
    except OSError as error:
        return Blocked(reason(error))
    except WorkerLostError as error:
        return extract.outcome_of(error)
    if isinstance(outcome, Read):  # each machine numbers its devices in its own way
        same = outcome.stamp.version == job.stamp.version
        return replace(outcome, stamp=job.stamp) if same else other
    return outcome


class _Station:
    """The features, with this machine's models, and the processes that have loaded them."""

    def __init__(self, recipes: Recipes, threads: int) -> None:
        self.features = dict(recipes)
        for key, feature in recipes:
            feature.prepare(None)
            if feature.recipe != key:
                raise RuntimeError(f"its recipe is {feature.recipe}, not {key}")
        # Dask's nanny starts a daemon, which may have no children. Ours end with their parent.
        multiprocessing.current_process().daemon = False
        self.pool = WorkerPool(
            threads, functools.partial(extract.warm_up, [*self.features.values()])
        )
        # Also called before an exiting worker waits for its children, which `atexit` is not.
        self.close = multiprocessing.util.Finalize(None, self.pool.shutdown, exitpriority=100)
        self.busy, self.used = 0, time.monotonic()


_stations: dict[Recipes, _Station] = {}
_lock = threading.Lock()


@contextmanager
def _station(recipes: Recipes, threads: int) -> Iterator[_Station]:
    with _lock:
        if recipes not in _stations:
            _stations[recipes] = _Station(recipes, threads)
            threading.Thread(target=_close_when_idle, args=(recipes,), daemon=True).start()
        station = _stations[recipes]
        station.busy += 1
    try:
        yield station
    finally:
        with _lock:
            station.busy, station.used = station.busy - 1, time.monotonic()


def _close_when_idle(recipes: Recipes) -> None:
    """A killed indexer can't say that it is done."""
    while True:
        time.sleep(IDLE_SECONDS / 4)
        with _lock:
            station = _stations[recipes]
            if not station.busy and time.monotonic() - station.used > IDLE_SECONDS:
                _stations.pop(recipes).close()
                return

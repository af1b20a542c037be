"""An Executor of extraction jobs on a Dask cluster.

Each job is pinned to one worker, so that a refused worker gets none, and a loss has its suspects.
"""

import math
import pickle
import time
import uuid
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from lookalike.errors import LookalikeError, UsageError
from lookalike.features.base import Feature
from lookalike.ingest.workers import extract, remote
from lookalike.ingest.workers.extract import Blocked, Failed, Job, Outcome, PartJob, Read
from lookalike.ingest.workers.pool import WorkerPool

CONNECT_SECONDS = 5.0
FIRST_SECONDS, LATER_SECONDS = 10.0, 120.0  # to wait for a worker: at the start, and once under way
CENSUS_SECONDS = 0.5
JOBS_A_THREAD = 2  # one is at hand when the other ends
MOST_LOSSES = 3  # of workers, with one job in hand
MOST_MISSES = 5  # files in a row that a worker doesn't see


@dataclass(eq=False)
class _Ticket:
    job: Job | PartJob
    future: Future[Outcome] = field(default_factory=Future)
    losses: int = 0


@dataclass(eq=False)
class _Worker:
    address: str
    threads: int
    # By Dask's future. Whichever thread pops a ticket decides its fate.
    tickets: dict[Any, _Ticket] = field(default_factory=dict)
    misses: int = 0


class Cluster(Executor):
    """Call `begin` once, and then `tend` often, and after submitting."""

    def __init__(self, address: str, progress: Callable[[str], None]) -> None:
        self._address, self._progress = address, progress
        self._workers: dict[str, _Worker] = {}
        self._waiting: deque[_Ticket] = deque()
        self._chores: deque[Callable[[], None]] = deque()  # from other threads, for `tend`
        self._told: set[str] = set()
        self._features: Mapping[int, Feature] = {}
        self._recipes: remote.Recipes = ()
        self._local = WorkerPool(1)
        self._counted, self._staffed = -math.inf, time.monotonic()
        self._under_way = False
        self.refused: dict[str, str] = {}  # why, by address
        self._client = _connect(address)
        try:
            self._census()
            while not self._workers:
                time.sleep(CENSUS_SECONDS)
                self._census()
        except BaseException:
            self.shutdown()
            raise

    def begin(self, features: Mapping[int, Feature]) -> None:
        self._features = features
        # A copy has only the settings, and not the place of this machine's models.
        self._recipes = tuple((f.recipe, replace(f)) for f in features.values())  # type: ignore[type-var]

    def room(self) -> int:
        """How many jobs keep the present workers busy."""
        return max(1, JOBS_A_THREAD * sum(worker.threads for worker in self._workers.values()))

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        if fn is not extract.run:
            raise TypeError("A cluster only extracts.")
        self._waiting.append(ticket := _Ticket(*args, **kwargs))
        return ticket.future

    def tend(self) -> None:
        """Follow the workers' comings and goings, and hand out jobs."""
        while self._chores:
            self._chores.popleft()()
        if time.monotonic() - self._counted >= CENSUS_SECONDS or self._client.status != "running":
            self._census()
        for _ in range(len(self._waiting)):
            ticket = self._waiting.popleft()
            if worker := self._choose(ticket):
                self._send(worker, ticket)
            else:
                self._waiting.append(ticket)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Leave the cluster running. The scheduler drops a closed client's jobs."""
        for worker in self._workers.values():
            worker.tickets.clear()
        self._client.close()
        self._local.shutdown()

    def _census(self) -> None:
        try:
            if self._client.status != "running":
                raise ConnectionError
            present: dict[str, int] = self._client.nthreads()
        except OSError as error:
            raise LookalikeError(
                f"The scheduler {self._address} was lost. What was done is kept, and indexing "
                "again does the rest."
            ) from error
        for address in self._workers.keys() - present:
            self._say(f"The worker {address} has left. Others will read its files.")
            self._dismiss(self._workers[address], lost=True)
        for address in present.keys() - self._workers.keys() - self.refused.keys():
            self._workers[address] = _Worker(address, present[address])
        self._counted = time.monotonic()
        if self._workers:
            self._staffed = self._counted
            return
        patience = LATER_SECONDS if self._under_way else 0 if present else FIRST_SECONDS
        if self._counted - self._staffed >= patience:
            raise LookalikeError(self._why_idle())
        self._say(f"Waiting for a worker to join {self._address}")

    def _why_idle(self) -> str:
        if not self.refused:
            return (
                f"The scheduler {self._address} has no workers. "
                f"Start some with `dask worker {self._address}`, and index again."
            )
        address, why = next(iter(self.refused.items()))
        return f"The cluster has no worker that can be used. {address} was refused: {why}"

    def _choose(self, ticket: _Ticket) -> _Worker | None:
        """The least busy. Suspects are kept apart, so that none shares another's blame."""
        free = (
            worker
            for worker in self._workers.values()
            if len(worker.tickets) < JOBS_A_THREAD * worker.threads
            and not (ticket.losses and any(t.losses for t in list(worker.tickets.values())))
        )
        return min(free, key=lambda worker: len(worker.tickets) / worker.threads, default=None)

    def _send(self, worker: _Worker, ticket: _Ticket) -> None:
        # Nested, so it travels by value, and all else as bytes: the scheduler needs no Lookalike,
        # and a worker with none or another fails this task and not its connection.
        def serve(edition: str, order: bytes, threads: int) -> bytes:
            from lookalike.ingest.workers.remote import serve

            return serve(edition, order, threads)

        keys = {recipe: self._features[recipe].recipe for recipe in ticket.job.features}
        order = pickle.dumps(remote.Order(self._recipes, replace(ticket.job, features={}), keys))
        sent = self._client.submit(
            serve,
            *(remote.edition(), order, worker.threads),
            key=f"lookalike-{uuid.uuid4().hex}",
            workers=[worker.address],
        )
        worker.tickets[sent] = ticket
        sent.add_done_callback(partial(self._receive, worker))

    def _receive(self, worker: _Worker, sent: Any) -> None:
        """On Dask's thread for callbacks."""
        from distributed import KilledWorker

        try:
            if sent not in worker.tickets:
                return
            reply = pickle.loads(sent.result(LATER_SECONDS))
        except Exception as error:
            if isinstance(error, KilledWorker) or sent.status != "error":
                self._chores.append(partial(self._dismiss, worker, lost=True))
            else:
                self._chores.append(partial(self._refuse, worker, str(error) or repr(error)))
            return
        if not (ticket := worker.tickets.pop(sent, None)):
            return
        if isinstance(reply, Exception):
            ticket.future.set_exception(reply)
        elif isinstance(reply.outcome, Blocked):
            self._chores.append(partial(self._read_here, worker, ticket, reply.outcome.reason))
        else:
            worker.misses, self._under_way = 0, True
            self._chores.extend(partial(self._say, f"{worker.address}: {n}") for n in reply.notes)
            ticket.future.set_result(reply.outcome)

    def _read_here(self, worker: _Worker, ticket: _Ticket, why: str) -> None:
        """Only the indexer's own view can make a file offline or unreadable."""

        def done(future: Future[Outcome]) -> None:
            if future.cancelled():
                return
            if error := future.exception():
                ticket.future.set_exception(error)
                return
            outcome = future.result()
            edited = isinstance(outcome, Read) and outcome.stamp.version != job.stamp.version
            if not edited and not isinstance(outcome, Blocked):
                self._chores.append(partial(self._note_miss, worker, f"{job.path} {why}"))
            ticket.future.set_result(outcome)

        job = ticket.job
        self._local.submit(extract.run, job).add_done_callback(done)

    def _note_miss(self, worker: _Worker, miss: str) -> None:
        worker.misses += 1
        self._say(f"The worker {worker.address} doesn't see some files, so they are read here.")
        if worker.misses >= MOST_MISSES:
            self._refuse(worker, f"it doesn't see the same files: {miss}")

    def _refuse(self, worker: _Worker, why: str) -> None:
        why = self.refused.setdefault(worker.address, why)
        self._say(f"Refused the worker {worker.address}: {why}")
        self._dismiss(worker, lost=False)

    def _dismiss(self, worker: _Worker, lost: bool) -> None:
        """Take back its jobs. One that is not refused is taken on again if it is still there."""
        if self._workers.get(worker.address) is worker:
            del self._workers[worker.address]
        for sent in list(worker.tickets):
            if ticket := worker.tickets.pop(sent, None):
                sent.release()
                ticket.losses += lost
                if ticket.losses < MOST_LOSSES:
                    self._waiting.appendleft(ticket)
                else:
                    why = f"{MOST_LOSSES} workers were lost while they had it"
                    ticket.future.set_result(Failed(why))

    def _say(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._progress(message)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise LookalikeError(
            "Indexing on a cluster needs Dask. Install it with `./run pip install -e '.[cluster]'` "
            "in a clone, or with `pipx inject lookalike 'dask[distributed]'`."
        ) from error
    if not address.rpartition(":")[2].isdecimal() or ":" not in address:
        raise UsageError(f"A scheduler's address is like tls://host:8786, not {address!r}.")
    # In two steps, as one that fails on its settings stays open, and then stalls Python's exit.
    client: Any = Client.__new__(Client)
    try:
        client.__init__(address, timeout=CONNECT_SECONDS, set_as_default=False, name="lookalike")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        with suppress(Exception):
            client.close()
        raise LookalikeError(
            f"Can't connect to the scheduler {address} ({error}). Check that `dask scheduler` "
            "runs there and, for TLS, that Dask's settings name the certificates."
        ) from error
    return client

"""Taking files through an Executor to the catalogue, decoding each content once."""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, replace

from lookalike.ingest import extract, record
from lookalike.ingest.extract import Blocked, Job, NeedsMemory, Outcome, Read, Refused
from lookalike.ingest.plan import Entry
from lookalike.ingest.pool import WorkerLostError
from lookalike.ingest.recipes import Wanted
from lookalike.store import contents, files
from lookalike.store.catalogue import Catalogue, Db

USUAL_MEMORY = 256 << 20  # what any job may take to decode
SHARED_MEMORY = 1 << 30  # what the jobs that need more may take together; a larger one goes alone
TURN_SECONDS = 0.25  # longest hold on the catalogue


@dataclass(frozen=True)
class Task:
    entry: Entry
    digest: bytes | None = None
    memory: int = 0  # claimed from SHARED_MEMORY


class Pipeline:
    def __init__(
        self,
        catalogue: Catalogue,
        entries: Sequence[Entry],
        wanted: Wanted,
        retry: bool,
    ) -> None:
        self._catalogue, self._wanted, self._retry = catalogue, wanted, retry
        self._queue = deque(Task(e) for e in sorted(entries, key=lambda e: -e.stamp.mtime))
        self._sizes = Counter(entry.stamp.size for entry in entries)
        self._running: dict[Future[Outcome], tuple[Task, Job]] = {}
        self._followers: dict[bytes, list[Task]] = {}  # waiting for a running job on equal bytes
        self._large: deque[Task] = deque()  # waiting for memory
        self.changes: dict[tuple[int, int], record.Change] = {}
        self.done = self.extracted = 0

    def run(self, executor: Executor, in_flight: int) -> Iterator[None]:
        """Yields after each commit."""
        finished: set[Future[Outcome]] = set()
        while self._queue or self._running or self._large:
            with self._catalogue.writing() as db:
                for future in finished:
                    self._finish(db, future)
                if self._large and self._fits(self._large[0]):
                    self._queue.appendleft(self._large.popleft())
                deadline = time.monotonic() + TURN_SECONDS
                while self._queue and len(self._running) < in_flight:
                    self._start(db, self._queue.popleft(), executor)
                    if time.monotonic() > deadline:
                        break
            yield
            has_room = self._queue and len(self._running) < in_flight
            finished = wait(self._running, 0 if has_room else 1, FIRST_COMPLETED).done

    def _start(self, db: Db, task: Task, executor: Executor) -> None:
        entry = task.entry
        file = files.at(db, entry.root, entry.relative)
        if file and file.stamp.version == entry.stamp.version:
            if file.problem and not self._retry:
                record.refuse(db, entry, file.problem)
                self.done += 1
                return
            content = file.content
        else:
            content = files.content_with(db, entry.stamp)
        if task.digest:
            content = contents.find(db, task.digest)
        elif content:
            task = replace(task, digest=contents.digest_of(db, content))

        have = contents.recipes_of(db, content)
        wanted = {r: f for r, f in self._wanted.of(entry.path).items() if r not in have}
        if content and not wanted:
            self._record(db, entry, content)
        elif task.digest in self._followers:
            self._followers[task.digest].append(task)
        elif not self._fits(task):
            self._large.append(task)
        else:
            if task.digest:
                self._followers[task.digest] = []
            elif self._sizes[entry.stamp.size] > 1 or contents.has_size(db, entry.stamp.size):
                wanted = {}  # it may be a copy, which a hash tells without decoding
            job = Job(entry.path, wanted, task.memory or USUAL_MEMORY)
            self._running[executor.submit(extract.run, job)] = task, job

    def _finish(self, db: Db, future: Future[Outcome]) -> None:
        task, job = self._running.pop(future)
        if task.digest:
            self._queue.extendleft(self._followers.pop(task.digest))
        try:
            outcome = future.result()
        except WorkerLostError as error:
            outcome = Refused(str(error))
        match outcome:
            case Read(stamp, digest, content):
                entry = replace(task.entry, stamp=stamp)
                if content:
                    id_ = contents.save(db, digest, stamp.size, content, job.features)
                    self.extracted += 1
                    self._record(db, entry, id_)
                else:
                    self._queue.appendleft(Task(entry, digest))
            case NeedsMemory(memory):
                self._queue.appendleft(replace(task, memory=memory))
            case Refused(reason):
                record.refuse(db, task.entry, reason)
                self.done += 1
            case Blocked(reason):
                record.block(db, task.entry, reason)
                self.done += 1

    def _fits(self, task: Task) -> bool:
        taken = sum(running.memory for running, _ in self._running.values())
        return not task.memory or not taken or taken + task.memory <= SHARED_MEMORY

    def _record(self, db: Db, entry: Entry, content: int) -> None:
        change, identity = record.record(db, entry, content), entry.stamp.identity
        self.changes[identity] = max(change, self.changes.get(identity, change))
        self.done += 1

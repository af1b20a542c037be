"""One real Dask scheduler and two workers, on the loopback interface."""

import asyncio
import json
import multiprocessing
import os
import socket
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client

from lookalike import Library, LookalikeError, UsageError, features
from lookalike.ingest import pipeline
from lookalike.ingest.workers import cluster as clusters
from lookalike.ingest.workers import remote
from tests.conftest import InProcess
from tests.films import film, shot
from tests.ingest.faults import CRASHES, HANGS, Fragile
from tests.models.tiny import write_checkpoint
from tests.pictures import counts, fill, write

FEATURES = ["semantic"]
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
DIE_WITH_A_JOB = """import os; from lookalike.ingest.workers import remote
remote._run = lambda *_: os.kill(os.getpid(), 9)"""


class Dask:
    def __init__(self, folder, model):
        self.folder, self.processes = folder, []
        self.environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[2]), *sys.path]),
            "LOOKALIKE_MODEL": str(model),
            "LOOKALIKE_CACHE": str(folder / "cache"),  # not the indexer's
            "DASK_TEMPORARY_DIRECTORY": str(folder),
        }
        file = folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", file)
        self.start("worker", "--scheduler-file", file, "--nthreads", "1")  # with a nanny
        self.start("worker", "--scheduler-file", file, "--nthreads", "1", "--no-nanny")

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        with (self.folder / "log").open("a") as log:
            self.processes.append(psutil.Popen(command, env=self.environment, stderr=log))

    def connect(self):
        file = self.folder / "scheduler.json"
        self.client = Client(scheduler_file=str(file), timeout=60, set_as_default=False)
        self.address = json.loads(file.read_text())["address"]

    def pids(self):
        self.client.wait_for_workers(2, timeout=60)
        return self.client.run(os.getpid)

    def execute(self, code, workers=None):
        self.client.run(exec, code, {}, workers=workers)

    @contextmanager
    def altered(self, change, undo, workers=None):
        imports = "import os, sys\nfrom lookalike.ingest.workers import remote\n"
        self.execute(imports + change, workers)
        try:
            yield
        finally:
            self.execute(imports + undo, workers)

    def stop(self):
        for process in self.processes:
            if process.poll() is None:
                for member in (*process.children(recursive=True), process):
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                process.wait()


@pytest.fixture(scope="module")
def running(tmp_path_factory, model_folder):
    dask = Dask(tmp_path_factory.mktemp("dask"), model_folder)
    try:
        dask.connect()
        with dask.client:
            yield dask
    finally:
        dask.stop()


@pytest.fixture
def dask(running, tiny_model, monkeypatch):
    monkeypatch.setattr(clusters, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(pipeline, "TURN_SECONDS", 0.05)
    running.pids()
    return running


@pytest.fixture
def library(tmp_path, tiny_model):
    with Library(tmp_path / "library") as opened:
        yield opened


def answers(library):
    hits = library.search("a dog", limit=999)
    return {(hit.path, hit.start): (round(hit.score, 4), library.thumbnail(hit)) for hit in hits}


def assert_as_local(library, photos):
    with InProcess(photos.parent / "local") as local:
        local.index([photos], FEATURES)
        assert answers(library) == answers(local)
        assert library.status().skipped == local.status().skipped
    assert not any(folder.offline or folder.pending for folder in library.status().folders)


def test_a_cluster_gives_what_one_machine_does(dask, library, photos, monkeypatch):
    fill(photos, 30)
    film(photos / "film.mp4", shot(1, 1), shot(2, 1))
    (photos / "broken.jpg").write_bytes(b"no picture")
    submit, jobs, most = clusters.Cluster.submit, [], []

    def watched(*arguments):
        jobs.append(submit(*arguments))
        most.append(sum(not job.done() for job in jobs))
        return jobs[-1]

    monkeypatch.setattr(clusters.Cluster, "submit", watched)
    report = library.index([photos], FEATURES, scheduler=dask.address)
    assert counts(report) == {"added": 31, "extracted": 31} and not report.refused_workers
    assert max(most) <= 2 * clusters.JOBS_A_THREAD
    assert not dask.client.run_on_scheduler(lambda: "lookalike" in sys.modules)
    assert_as_local(library, photos)


def test_a_crash_or_a_hang_costs_no_worker(dask, library, photos, monkeypatch):
    monkeypatch.setitem(features.REGISTRY, "fragile", Fragile)
    fill(photos, 4)
    write(photos / "crash.png", 1, (CRASHES, 30)), write(photos / "hang.png", 1, (HANGS, 30))
    before, patience = (
        dask.pids(),
        "from lookalike.ingest.workers import watchdog as w; w.PATIENCE = ",
    )
    with dask.altered(patience + "2.0", patience + "120.0"):
        report = library.index([photos], ["fragile"], scheduler=dask.address)
    assert report.added == 4 and dask.pids() == before
    assert [s.reason for s in report.skipped] == [
        "the decoder crashed on it",
        "reading it stalled; the next run tries again",
    ]


def test_another_model_is_refused_and_gives_no_value(dask, library, photos, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_MODEL", str(write_checkpoint(photos.parent / "other", seed=1)))
    fill(photos, 3)
    with pytest.raises(LookalikeError, match=r"refused: its recipe is semantic/\w+, not semantic/"):
        library.index([photos], FEATURES, scheduler=dask.address)
    status = library.status()
    assert (status.items, status.pending, status.skipped) == (0, 3, [])


def test_a_missing_vocabulary_is_refused(dask, library, photos):
    fill(photos, 1)
    change = "from lookalike.features import keypoints as k; k.GENERIC = k.GENERIC.with_suffix"
    with (
        dask.altered(change + "('.gone')", change + "('.npz')"),
        pytest.raises(LookalikeError, match=r"refused: The vocabulary .* is missing"),
    ):
        library.index([photos], ["keypoints"], scheduler=dask.address)


def test_a_worker_without_lookalike_is_refused(dask, library, photos):
    fill(photos, 1)
    entry = "sys.modules['lookalike.ingest.workers.remote']"
    dask.execute(
        f"import sys; from lookalike.ingest.workers import remote; sys.kept, {entry} = remote, None"
    )
    try:
        with pytest.raises(LookalikeError, match=r"refused: .*lookalike"):
            library.index([photos], FEATURES, scheduler=dask.address)
    finally:
        dask.execute(f"import sys; {entry} = sys.kept")


def test_a_late_worker_of_another_version_is_refused(dask, library, photos, monkeypatch):
    fill(photos, 30)
    late, told = max(dask.pids()), []
    nthreads = Client.nthreads

    def census(client):  # the scheduler lists it only once the run is under way
        joined = any(progress.done for progress in told)
        return {address: n for address, n in nthreads(client).items() if joined or address != late}

    monkeypatch.setattr(Client, "nthreads", census)
    monkeypatch.setattr(clusters, "POLL_SECONDS", 0)
    change = "remote.real, remote.edition = remote.edition, lambda: '0.0.1'"
    with dask.altered(change, "remote.edition = remote.real", [late]):
        report = library.index([photos], FEATURES, scheduler=dask.address, progress=told.append)
    assert report.added == 30 and list(report.refused_workers) == [late]
    assert any(f"{late}: it has Lookalike 0.0.1, not " in progress.message for progress in told)


@pytest.mark.parametrize("sight", ["job.path.with_name('none')", "job.path.with_name('0.png')"])
def test_a_worker_that_sees_other_files_spoils_none(dask, library, photos, monkeypatch, sight):
    monkeypatch.setattr(clusters, "MOST_MISSES", 1)
    fill(photos, 12)
    blind = min(dask.pids())
    change = f"""remote.real = remote._run
remote._run = lambda pool, job: remote.real(pool, remote.replace(job, path={sight}))"""
    with dask.altered(change, "remote._run = remote.real", [blind]):
        report = library.index([photos], FEATURES, scheduler=dask.address)
    assert report.added == 12 and "doesn't see the same files" in report.refused_workers[blind]
    assert_as_local(library, photos)


def test_a_file_deleted_meanwhile_is_no_workers_fault(dask, library, photos, monkeypatch):
    monkeypatch.setattr(clusters, "MOST_MISSES", 1)
    paths = fill(photos, 3)

    def delete(progress):
        if progress.message == "Indexing":
            paths[0].unlink(missing_ok=True)

    monkeypatch.setattr(clusters.Cluster, "room", lambda _: 1)
    os.utime(paths[0], (1, 1))  # the oldest is read last
    report = library.index([photos], FEATURES, scheduler=dask.address, progress=delete)
    assert (report.added, report.refused_workers) == (2, {})
    assert [skipped.path for skipped in report.skipped] == paths[:1]


def test_a_result_that_cannot_be_fetched_is_read_here(dask, library, photos, monkeypatch):
    monkeypatch.setattr(clusters, "FETCH_SECONDS", 0.2)
    monkeypatch.setattr(Client, "_gather_remote", lambda *_: asyncio.sleep(999))
    fill(photos, 3)
    told = []
    report = library.index([photos], FEATURES, scheduler=dask.address, progress=told.append)
    assert report.added == 3 and any("Dask gave no result" in each.message for each in told)
    assert_as_local(library, photos)


def test_an_interrupted_run_leaves_no_job_and_then_no_process(dask, library, photos):
    fill(photos, 30)

    def interrupt(progress):
        if progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.index([photos], ["texture"], scheduler=dask.address, progress=interrupt)
    decoders = dask.client.run(
        lambda: [
            process.pid
            for process in multiprocessing.active_children()
            if process.name.startswith("Loky")
        ]
    )
    pids = [pid for each in decoders.values() for pid in each]
    assert pids
    with dask.altered("remote.IDLE_SECONDS = 0.2", "remote.IDLE_SECONDS = 60"):
        deadline = time.monotonic() + 30
        while any(map(psutil.pid_exists, pids)):
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert not dask.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


def test_a_killed_workers_files_are_redone(dask, library, photos):
    fill(photos, 40)
    nannied = next(a for a, pid in dask.pids().items() if pid != dask.processes[2].pid)
    dask.execute(DIE_WITH_A_JOB, [nannied])
    report = library.index([photos], FEATURES, scheduler=dask.address)
    assert counts(report) == {"added": 40, "extracted": 40} and not report.refused_workers
    assert nannied not in dask.client.nthreads()
    assert_as_local(library, photos)


def test_a_file_that_takes_whole_workers_is_given_up(dask, library, photos, monkeypatch):
    dask.client.run_on_scheduler(
        lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 1)
    )
    fill(photos, 1)
    dask.execute(DIE_WITH_A_JOB)
    [skipped] = library.index([photos], ["color"], scheduler=dask.address).skipped
    assert skipped.reason == "2 workers were lost while they had it; the next run tries again"


def test_no_workers_and_then_no_scheduler(running, library, photos, monkeypatch):
    """The last to use the cluster, as it ends it."""
    fill(photos, 1)
    scheduler, running.processes = running.processes[:1], running.processes[1:]
    running.stop()
    running.processes = scheduler
    while running.client.nthreads():
        time.sleep(0.02)
    monkeypatch.setattr(clusters, "FIRST_SECONDS", 0)
    with pytest.raises(LookalikeError, match="has no workers"):
        library.index([photos], scheduler=running.address)

    monkeypatch.setattr(clusters, "FIRST_SECONDS", 60)
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 1)
    running.client.close()
    with pytest.raises(LookalikeError, match="was lost"):
        library.index([photos], scheduler=running.address, progress=lambda _: running.stop())


def test_what_is_wrong_before_any_work(library, photos, monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(LookalikeError, match="Can't connect to the scheduler"):
            library.index([photos], scheduler=address)
        with pytest.raises(LookalikeError, match="TLS configuration"):
            library.index([photos], scheduler=address.replace("tcp", "tls"))
        with pytest.raises(UsageError, match="give it no number"):
            library.index([photos], scheduler=address, jobs=2)
        with pytest.raises(UsageError, match="address is like"):
            library.index([photos], scheduler="")
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(LookalikeError, match="needs Dask"):
            library.index([photos], scheduler=address)
    assert not library.status().folders


def test_the_edition_changes_with_the_code_of_a_feature(monkeypatch):
    before, read = remote.edition(), Path.read_bytes
    edited = Path(features.__file__)
    monkeypatch.setattr(Path, "read_bytes", lambda path: b"" if path == edited else read(path))
    assert remote.edition.__wrapped__() != before

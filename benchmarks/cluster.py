"""Two Dask workers on the loopback interface against the local pool, and with one killed."""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
from distributed import Client

from lookalike import Library
from lookalike.models.siglip import Siglip
from lookalike.store.catalogue import DATABASE

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
NO_PROFILER = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}  # as docs/scale.md advises


@contextmanager
def cluster(scratch):
    """The scheduler's address and two workers. It is new each time, so models load anew."""
    file, started = Path(tempfile.mkdtemp(dir=scratch), "scheduler.json"), []
    worker = ("worker", "--nthreads", "1", "--no-nanny", "--local-directory", file.parent)
    try:
        for arguments in (("scheduler", "--port", "0"), worker, worker):
            command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", file]
            options = {"stderr": subprocess.DEVNULL, "env": os.environ | NO_PROFILER}
            started.append(psutil.Popen([*command, *LOOPBACK], **options))
        with Client(scheduler_file=str(file), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], started[1:]
    finally:
        for process in started:
            if process.poll() is None:
                process.kill()
                process.wait()


def index(photos, path, **options):
    """Files a second, with start-up, and all that was extracted."""
    began = time.perf_counter()
    with Library(path) as library:
        report = library.index([photos], **options)
    rate = report.added / (time.perf_counter() - began)
    sql = """SELECT path, position, key, data FROM file JOIN item USING (content)
             JOIN value ON item = item.id JOIN recipe ON recipe.id = recipe"""
    with closing(sqlite3.connect(path / DATABASE)) as db:
        return rate, set(db.execute(sql))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photos")
    parser.add_argument("--count", type=int, default=300)
    args = parser.parse_args()
    Siglip.open()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (photos := scratch / "photos").mkdir()
        for source in sorted(args.photos.iterdir())[: args.count]:
            shutil.copy(source, photos)

        local, expected = index(photos, scratch / "local", jobs=2)
        print(f"local pool of two: {local:.2f} a second, {len(expected):,} values")
        with cluster(scratch) as (address, _):
            rate, values = index(photos, scratch / "dask", scheduler=address)
        print(f"two Dask workers: {rate:.2f} a second, {rate / local:.0%} of the local pool")
        print(f"  the same values: {values == expected}")

        with cluster(scratch) as (address, workers):

            def kill_one(progress):
                if progress.total and progress.done >= progress.total / 3 and len(workers) == 2:
                    workers.pop().kill()

            rate, values = index(photos, scratch / "killed", scheduler=address, progress=kill_one)
        print(f"one killed a third of the way: {rate:.2f} a second")
        print(f"  the same values: {values == expected}")


if __name__ == "__main__":
    main()

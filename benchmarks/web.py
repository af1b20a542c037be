"""Search over HTTP: beside the Python call, under 20 clients, and during indexing.

    python benchmarks/web.py PHOTOS MORE_PHOTOS LIBRARY [SECONDS]

PHOTOS is what is searched. MORE_PHOTOS is indexed meanwhile, and forgotten again.
"""

import itertools
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import psutil
from measure import LOOKALIKE

import lookalike

CLIENTS, LIMIT, ROUNDS = 20, 60, 40
SUBJECTS = ("a dog", "a bus", "a flower", "a horse", "a mountain", "food", "a beach", "a tower")
numbers = itertools.count()


def fresh_text():
    """No two are the same, so that nothing can be cached."""
    number = next(numbers)
    return f"{SUBJECTS[number % len(SUBJECTS)]} {number}"


@contextmanager
def serving(library, folder):
    command = [*LOOKALIKE, "serve", folder, "--library", library, "--no-browser", "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            origin, token = process.stdout.readline().strip().split("/#token=")
            headers = {"Authorization": f"Bearer {token}"}
            with httpx2.Client(
                base_url=origin, headers=headers, timeout=120, trust_env=False
            ) as client:
                yield client, process
        finally:
            process.terminate()


def status(client):
    answer = client.get("/api/status").json()
    if answer["state"] == "failed":
        sys.exit(answer["message"])
    return answer


def search(client):
    body = {"text": [{"text": fresh_text()}], "limit": LIMIT}
    return client.post("/api/search", json=body).raise_for_status().json()["hits"]


def milliseconds(function):
    began = time.perf_counter()
    function()
    return 1000 * (time.perf_counter() - began)


def visit(client, until):
    """Search, look at a few hits, browse and poll, as the page does but with no rest."""
    outcomes = Counter()
    while time.monotonic() < until:
        try:
            hits = search(client)
            for hit in hits[:5]:
                client.get(hit["media"]["thumbnail"]).raise_for_status()
            client.get(hits[0]["media"]["picture"]).raise_for_status()
            client.post("/api/browse", json={"limit": LIMIT}).raise_for_status()
            client.get("/api/status").raise_for_status()
            outcomes["visits of 9 requests"] += 1
        except httpx2.HTTPError as error:
            outcomes[f"error {error!r}"] += 1
    return outcomes


def beside_python(client, library):
    calls = (lambda: library.search(fresh_text(), limit=LIMIT), lambda: search(client))
    rounds = [[milliseconds(call) for call in calls] for _ in range(ROUNDS + 3)][3:]
    python, http = map(statistics.median, zip(*rounds, strict=True))
    print(f"Median search: Python {python:.0f} ms, HTTP {http:.0f} ms, {http - python:+.1f} ms")
    return http


def under_load(client, process, seconds):
    until, samples = time.monotonic() + seconds, []
    with ThreadPoolExecutor(CLIENTS) as clients:
        visits = [clients.submit(visit, client, until) for _ in range(CLIENTS)]
        for _ in range(6):
            time.sleep(seconds / 6)
            samples.append(f"{process.memory_info().rss / 1e6:.0f} MB/{process.num_fds()}")
    outcomes = sum((each.result() for each in visits), Counter())
    errors = sum(count for name, count in outcomes.items() if name.startswith("error"))
    print(f"{CLIENTS} clients for {seconds:g} s: {errors} errors; {dict(outcomes)}")
    print(f"  memory/descriptors over that time: {', '.join(samples)}")


def during_indexing(client, idle):
    before = status(client)["files"]
    while (now := status(client))["files"] == before and now["state"] != "idle":
        time.sleep(0.5)
    search(client)
    times = []
    while len(times) < ROUNDS and status(client)["state"] == "indexing":
        times.append(milliseconds(lambda: search(client)))
    if len(times) < ROUNDS:
        sys.exit("Indexing ended too soon to be measured. Give more photos.")
    busy = statistics.median(times)
    print(
        f"During indexing: median {busy:.0f} ms, {busy / idle:.2f}x idle; worst {max(times):.0f} ms"
    )


def main(photos, more, folder, seconds="60"):
    with lookalike.Library(folder) as library:
        library.index([photos])
        print(f"{library.status().files:,} files, {LIMIT} hits a search")
        with serving(folder, photos) as (client, process):
            while status(client)["state"] != "idle":
                time.sleep(0.5)
            idle = beside_python(client, library)
            under_load(client, process, float(seconds))
        try:
            with serving(folder, more) as (client, _):
                during_indexing(client, idle)
        finally:
            library.forget(more)


if __name__ == "__main__":
    main(*sys.argv[1:])

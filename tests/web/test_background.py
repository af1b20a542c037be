"""Indexing beside the server, and what the server keeps over time."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from lookalike import ModelError, Progress
from lookalike.store.catalogue import MOST_IDLE, Catalogue
from lookalike.store.lock import indexer_lock
from lookalike.web import indexing_job
from tests.pictures import fill
from tests.web.serving import problem


def until(client, state):
    for _ in range(3000):
        if (status := client.read("status"))["state"] == state:
            return status
        time.sleep(0.02)
    raise AssertionError(status)


def started(library, photos):
    """Two files are indexed, and three are yet to be."""
    fill(photos, 2)
    library.index([photos], ["color"])
    fill(photos, 3, start=2)


def test_an_empty_library_answers(library, connect):
    client = connect(library)
    assert client.ask("indexing/rescan")["state"] == "idle"
    assert client.ask("search", text=[{"text": "a dog"}])["hits"] == []
    assert client.ask("browse") == {
        "hits": [],
        "total": 0,
        "months": [],
        "next": None,
        "notice": None,
    }
    assert client.read("options")["features"] == []


def test_pause_resume_and_rescan(library, photos, connect, monkeypatch):
    started(library, photos)
    index, reached, go_on = library.index, threading.Event(), threading.Event()

    def held(*folders, **options):
        reached.set()
        assert go_on.wait(60)
        return index(*folders, **options)

    monkeypatch.setattr(library, "index", held)
    client = connect(library)
    client.server.indexing.start([photos])
    assert reached.wait(60)
    assert client.read("status")["state"] == "indexing"
    assert len(client.ask("search", color="red")["hits"]) == 2
    assert client.ask("indexing/pause")["state"] == "paused"
    go_on.set()
    assert client.server.indexing.wait(60)
    assert until(client, "paused")["files"] == 2

    client.ask("indexing/resume")
    assert until(client, "idle")["files"] == 5
    photos.rename(photos.with_name("unplugged"))
    client.ask("indexing/rescan")
    assert [folder["offline"] for folder in until(client, "idle")["folders"]] == [True]
    hit = client.named("0.png")
    assert hit["offline"]
    assert client.image(hit["media"]["picture"]).size == (96, 64)


def test_it_waits_for_another_indexer(library, photos, connect, monkeypatch):
    started(library, photos)
    monkeypatch.setattr(indexing_job, "RETRY_SECONDS", 0.01)
    client, other = connect(library), Catalogue(library.path)
    with indexer_lock(other):
        client.ask("indexing/rescan")
        assert "is being indexed by process" in until(client, "waiting")["message"]
        assert len(client.ask("search", color="red")["hits"]) == 2
    other.close()
    assert until(client, "idle")["files"] == 5


def test_a_search_does_not_wait_for_a_download(library, photos, connect, monkeypatch):
    started(library, photos)
    reached, go_on = threading.Event(), threading.Event()

    def download(progress):
        progress(Progress("Downloading the model"))
        reached.set()
        assert go_on.wait(60)
        raise ModelError("There is no network.")

    client, query = connect(library), {"color": "red"}
    with monkeypatch.context() as patch:
        patch.setattr(indexing_job, "MODEL_PATIENCE", 0)
        patch.setattr(library, "prepare", download)
        client.ask("indexing/rescan")
        assert reached.wait(60)
        assert until(client, "preparing")["progress"]["message"] == "Downloading the model"
        assert problem(client.post("/api/search", json=query)) == (503, "preparing")
        assert client.ask("browse")["total"] == 2
        go_on.set()
        assert until(client, "failed")["message"] == "There is no network."
        assert problem(client.post("/api/search", json=query)) == (503, "model")
    client.ask("indexing/rescan")
    until(client, "idle")
    assert len(client.ask("search", **query)["hits"]) == 5


def test_later_pages_repeat_nothing_while_the_library_grows(library, photos, connect):
    started(library, photos)
    client = connect(library)
    first = client.ask("search", color="red", limit=1)["hits"]
    library.index()
    rest = client.ask("search", color="red", offset=1)["hits"]
    assert sorted(hit["name"] for hit in first + rest) == [f"{n}.png" for n in range(5)]


def test_threads_and_requests_leave_no_descriptors(library, photos, connect):
    started(library, photos)
    client = connect(library)
    address = client.named("0.png")["media"]["picture"]

    def held(suffix):
        return sum(file.path.endswith(suffix) for file in psutil.Process().open_files())

    before = held(".sqlite-wal")
    for _ in range(30):
        thread = threading.Thread(target=library.tags)
        thread.start()
        thread.join()
    assert held(".sqlite-wal") == before

    def use(_):
        return client.get(address).is_success, len(client.ask("search", color="red")["hits"])

    with ThreadPoolExecutor(12) as clients:
        assert set(clients.map(use, range(24))) == {(True, 2)}
    assert held(".sqlite-wal") <= before + MOST_IDLE
    assert held("0.png") == 0

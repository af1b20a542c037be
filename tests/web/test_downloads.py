"""What downloads hold, and when they are refused."""

import io
import os
import shutil
import threading
from zipfile import ZipFile

import av
import httpx2
import pytest

from lookalike import Archive, MediaWorker
from lookalike.browse import clips
from lookalike.web import media_jobs, problems
from tests import films
from tests.pictures import sidecar, write
from tests.web.serving import Client, problem

EVERYTHING = {"all": {"filters": {}}}


@pytest.fixture
def api(connect, library, photos):
    write(photos / "a.jpg", 1)
    sidecar(photos / "a.xmp", "lake")
    (photos / "a.dng").write_bytes(b"private")
    library.index([photos], ["color"], exclude=["*.dng"])
    return connect(library)


def unzipped(api, **asked):
    return ZipFile(io.BytesIO(api.get(api.ask("downloads", **asked)["address"]).content))


def test_an_excluded_companion_is_not_given_out(api):
    assert sorted(unzipped(api, **EVERYTHING).namelist()) == ["a.jpg", "a.xmp"]


def test_clips_are_cut_in_another_process(api, library, photos, monkeypatch):
    films.film(photos / "film.avi", films.shot(7, 1), codec="mpeg4")
    library.index()
    monkeypatch.setattr(clips, "cut", None)
    archive = unzipped(api, all={"filters": {"kind": "video"}}, clips=True)
    with av.open(io.BytesIO(archive.read("001 film.mov"))) as clip:
        assert len(list(clip.decode(video=0))) > 5
    assert list(api.server.context.media_jobs.folder.iterdir()) == []


def test_the_worker_for_media_does_not_give_way():
    worker = MediaWorker()
    try:
        assert worker._pool.submit(os.nice, 0).result() == os.nice(0)
    finally:
        worker.close()


def test_a_download_holds_a_place_and_ends_on_revoking(api, monkeypatch):
    revoked = threading.Event()

    def chunks(*_):
        yield b"before"
        revoked.wait(60)
        yield b"after"

    monkeypatch.setattr(Archive, "chunks", chunks)
    monkeypatch.setattr(media_jobs, "MOST_WAITING", 1)
    address = api.ask("downloads", **EVERYTHING)["address"]
    with api.stream("GET", address) as response:
        received = response.iter_bytes()
        assert next(received) == b"before"
        assert problem(api.get(address)) == (429, "busy")
        api.ask("addresses/reader/revoke")
        revoked.set()
        with pytest.raises(httpx2.TransportError):
            next(received)
    assert problem(api.get(address)) == (403, "forbidden")


def test_a_token_that_is_revoked_while_it_waits_gets_no_address(api, monkeypatch):
    check = Archive.check

    def revoke_and_check(archive):
        api.ask("addresses/reader/revoke")
        api.read("access")
        return check(archive)

    monkeypatch.setattr(Archive, "check", revoke_and_check)
    with Client(api.server, api.server.reader_token) as reader:
        assert problem(reader.post("/api/downloads", json=EVERYTHING)) == (401, "token")


def test_the_table_of_spare_files_is_checked_again(api, library, photos):
    shutil.copy(write(photos / "b.png", 2), photos / "b copy.png")
    library.index()
    api.server.context.sparing.found = photos, library.spares()
    asked = {"url": "/api/spares.csv", "params": {"keep": str(photos)}}
    assert "b copy.png" in api.get(**asked).text
    (photos / "b.png").unlink()
    assert api.get(**asked).text.splitlines()[1:] == []


def test_a_users_words_are_not_taken_for_a_remedy():
    said = "There is no tag 'A. Add it with `lookalike index`. B'."
    assert said in problems.response("usage", said).body.decode()
    lacking = f"{said} Add it with `lookalike index --features +objects`."
    assert f"{said} {problems.TURN_ON}" in problems.response("usage", lacking).body.decode()

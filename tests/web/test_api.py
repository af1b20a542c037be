"""Each route against the Python call, or against what was planted."""

import csv
import io
import re
from urllib.parse import urlsplit

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from lookalike.web import media_jobs
from tests import films
from tests.conftest import InProcess
from tests.pictures import poster, save
from tests.web.serving import (
    FEATURES,
    QUAD,
    THING,
    Client,
    encoded,
    furnish,
    problem,
    ref,
    succeeded,
)


@pytest.fixture(scope="module")
def furnished(tmp_path_factory, model_folder):
    home = tmp_path_factory.mktemp("api")
    furnish(home / "photos")
    with pytest.MonkeyPatch.context() as patch, InProcess(home / "library") as library:
        patch.setenv("LOOKALIKE_MODEL", str(model_folder))
        patch.setenv("LOOKALIKE_CACHE", str(model_folder.parent / "cache"))
        library.index([home / "photos"], FEATURES)
        yield library, home / "photos"


@pytest.fixture(scope="module")
def shared(furnished, serve):
    with Client(serve(furnished[0])) as client:
        yield client


@pytest.fixture
def api(shared, tiny_model):
    return shared


def difference(first, second):
    first, second = (np.asarray(i.convert("RGB").resize((40, 30)), float) for i in (first, second))
    return np.abs(first - second).mean()


def test_a_search_gives_what_python_does(api, furnished):
    library, photos = furnished
    [thing] = library.search(words="thing")
    expected = library.search(
        {"a dog": 1, "snow": -0.5}, like={thing: 2}, color="red", fusion="product", kind="image"
    )
    found = api.ask(
        "search",
        text=[{"text": "a dog"}, {"text": "snow", "weight": -0.5}],
        like=[ref(vars(thing)) | {"weight": 2}],
        color="red",
        fusion="product",
        filters={"kind": "image", "folder": str(photos)},
        limit=19,
    )["hits"]
    assert len(found) == 7
    assert [(h["file"], h["explain"]) for h in found] == [(h.file, h.explain) for h in expected]
    assert [h["score"] for h in found] == [h.score for h in expected]


def test_pages_hold_each_hit_once(api):
    whole = api.ask("search", color="red")
    pages = [api.ask("search", color="red", offset=n, limit=2) for n in range(0, 12, 2)]
    assert [ref(hit) for page in pages for hit in page["hits"]] == list(map(ref, whole["hits"]))
    assert [page["more"] for page in pages] == [n < len(whole["hits"]) for n in range(2, 14, 2)]


def test_browsing_goes_by_date(api, furnished):
    whole = api.ask("browse")
    assert [tuple(m.values()) for m in whole["months"]] == [
        ("2021-06", 2),
        ("2020-05", 2),
        (None, 4),
    ]
    assert [hit["name"] for hit in whole["hits"][:2]] == ["june.jpg", "june-early.jpg"]
    pages = [api.ask("browse", offset=n, limit=3)["hits"] for n in (0, 3, 6, 9)]
    assert [hit for page in pages for hit in page] == whole["hits"]
    [film] = api.ask("browse", filters={"kind": "video"})["hits"]
    assert (film["kind"], film["start"], film["end"]) == ("video", 0, pytest.approx(3))
    assert film["time"] >= 1.5  # in its middle, and not in its first shot
    trip = api.ask("browse", filters={"folder": str(furnished[1] / "trip")})
    assert (trip["total"], trip["hits"][0]["name"]) == (1, "may.jpg")


def test_a_box_is_outlined_and_its_points_pair_up(api):
    asked = {"example": ref(api.named("thing.png")), "box": [0, 0, 200, 150]}
    [scene] = (hit for hit in api.ask("locate", **asked)["hits"] if hit["name"] == "scene.png")
    gaps = np.linalg.norm(np.array(scene["outline"])[:, None] - QUAD, axis=2)
    assert gaps.min(axis=0).max() < 4
    pairs = api.ask("pairs", **asked, hit=ref(scene))
    corners = np.float32([(0, 0), (200, 0), (200, 150), (0, 150)])
    planted = cv2.getPerspectiveTransform(corners, np.float32(QUAD))
    moved = cv2.perspectiveTransform(np.float32([pairs["example"]]), planted)[0]
    assert len(moved) >= 10
    assert np.median(np.linalg.norm(moved - pairs["hit"], axis=1)) < 2


def test_uploads_serve_as_examples_and_sketches(api, furnished):
    before = furnished[0].extent()
    upload = api.upload(encoded(THING, "BMP"), "../../thing.bmp")
    assert (upload["width"], upload["height"]) == THING.size
    assert api.read(f"uploads/{upload['id']}") == upload
    assert difference(api.image(upload["media"]["thumbnail"]), THING) < 3
    assert api.ask("search", like=[{"upload": upload["id"]}])["hits"][0]["name"] == "thing.png"
    assert api.ask("search", sketch=upload["id"])["hits"]
    located = api.ask("locate", example={"upload": upload["id"]})["hits"]
    assert {hit["name"] for hit in located} == {"thing.png", "scene.png"}
    assert furnished[0].extent() == before


def test_an_uploaded_clip_is_found_in_its_film(api, tmp_path):
    clip = films.film(tmp_path / "clip.mp4", films.shot(8, 1))
    upload = api.upload(clip.read_bytes(), "clip.mp4")
    assert (upload["kind"], upload["duration"]) == ("video", pytest.approx(1, abs=0.1))
    [hit] = api.ask("locate", example={"upload": upload["id"]}, at=0.5)["hits"]
    assert (hit["name"], hit["start"]) == ("film.avi", pytest.approx(1.5, abs=0.1))


def test_bad_uploads_are_explained_by_name_and_leave_nothing(api, monkeypatch):
    folder = api.server.context.media_jobs.folder
    blank = api.upload(encoded(Image.new("RGB", (64, 64))), "night.png")
    refused = api.post("/api/locate", json={"example": {"upload": blank["id"]}})
    assert "picture night.png is blank" in refused.json()["message"]

    before = set(folder.iterdir())
    for data in (b"", b"words", encoded(THING)[:20]):
        response = api.send_file(data, "notes.png")
        assert problem(response) == (422, "unreadable")
        assert response.json()["message"].startswith("notes.png can't be used")
    monkeypatch.setattr(media_jobs, "UPLOAD_BYTES", 1000)
    assert problem(api.send_file(bytes(1001))) == (413, "too_large")
    assert problem(api.send_file(iter([bytes(600)] * 2))) == (413, "too_large")  # no length stated
    assert set(folder.iterdir()) == before
    assert problem(api.post("/api/search", json={"sketch": "gone"})) == (404, "missing")


def test_uploads_are_decoded_in_another_process_and_the_oldest_go(api, monkeypatch):
    monkeypatch.setattr("lookalike.media.image.stills.open_still", None)
    monkeypatch.setattr(media_jobs, "KEPT_UPLOADS", 1)
    first, second = (api.upload(encoded(THING))["id"] for _ in range(2))
    assert problem(api.get(f"/api/uploads/{first}")) == (404, "missing")
    assert [p.stem for p in api.server.context.media_jobs.folder.glob("*.png")] == [second]


def test_details_and_shots(api):
    june, film = api.named("june.jpg"), api.named("film.avi")
    details = api.read(f"files/{june['file']}/items/{june['item']}")
    assert details["metadata"] == {
        "taken": "2021-06-30T10:00:00",
        "taken_from": "EXIF",
        "caption": "=1+1",
    }
    assert problem(api.get(f"/api/files/{june['file']}/items/{film['item']}")) == (404, "missing")
    shots = api.read(f"files/{film['file']}/shots")
    assert [(s["start"], s["end"]) for s in shots] == [(0, 1.5), (1.5, 3)]


def test_pictures_frames_and_ranges(api, furnished):
    thing, film = api.named("thing.png")["media"], api.named("film.avi")["media"]
    assert api.image(thing["picture"]).format == "JPEG"
    assert difference(api.image(thing["thumbnail"]), THING) < 6
    assert api.image(f"{thing['picture']}&side=100").size == (100, 75)
    for at, seed in ((0.2, 7), (2, 8), (3, 8)):
        assert (
            difference(api.image(f"{film['picture']}&at={at}"), next(iter(films.shot(seed, 1)))) < 6
        )
    part = api.get(film["original"], headers={"Range": "bytes=100-199"})
    assert part.status_code == 206
    assert part.content == (furnished[1] / "film.avi").read_bytes()[100:200]


def test_a_stretch_is_transcoded(api):
    address = api.named("film.avi")["media"]["stretch"]
    response = succeeded(api.get(f"{address}&start=1&end=2"))
    assert response.headers["content-type"] == "video/webm"
    with av.open(io.BytesIO(response.content)) as video:
        assert video.streams.video[0].codec_context.name == "vp8"
        frames = [frame.to_image() for frame in video.decode(video=0)]
    assert len(frames) == films.RATE
    for frame, seed in ((frames[0], 7), (frames[-1], 8)):
        assert difference(frame, next(iter(films.shot(seed, 1)))) < 6
    assert problem(api.get(f"{address}&start=2&end=1")) == (400, "usage")


def test_stretches_are_bounded_in_length_and_number(api, monkeypatch):
    address = api.named("film.avi")["media"]["stretch"]
    monkeypatch.setattr("lookalike.web.routes.playback.STRETCH_SECONDS", 0.5)
    made = succeeded(api.get(f"{address}&start=0&end=3")).content
    with av.open(io.BytesIO(made)) as video:
        assert len(list(video.decode(video=0))) == films.RATE / 2
    monkeypatch.setattr(media_jobs, "MOST_WAITING", 0)
    assert problem(api.get(f"{address}&start=2")) == (429, "busy")
    assert api.get(f"{address}&start=0", headers={"Range": "bytes=9-"}).content == made[9:]


def test_tags_concepts_and_export(api):
    june, thing = ref(api.named("june.jpg")), ref(api.named("thing.png"))
    assert api.ask("tags", hits=[june, thing], add=["<i>/x"]) == {"<i>/x": 2}
    assert api.ask("browse", filters={"tag": "<i>"})["total"] == 2
    assert api.ask("tags", hits=[thing], remove=["<i>/x"]) == {"<i>/x": 1}
    assert api.ask("browse", filters={"tag": "<i>"})["total"] == 1

    assert api.ask("concepts", name="art/pop", like=[thing], unlike=[june])["unliked"] == 1
    assert api.ask("search", filters={"concept": "art"})["hits"][0]["name"] == "thing.png"
    assert api.read("options")["concepts"] == [{"name": "art/pop", "liked": 1, "unliked": 1}]
    succeeded(api.delete("/api/concepts", params={"name": "art/pop"}))
    assert api.read("options")["concepts"] == []

    table = succeeded(api.post("/api/export", json={"hits": [june | {"score": 0.25}]}))
    [_, row] = csv.reader(io.StringIO(table.content.decode("utf-8-sig")))
    assert row[0].endswith("june.jpg")
    assert {"<i>/x", "0.25", "'=1+1"} <= set(row)


def test_duplicates_can_be_kept_apart_and_that_undone(api):
    def found():
        assert api.server.context.grouping["duplicates"].wait(60)
        answer = api.read("groups/duplicates")
        assert (answer["state"], answer["stale"]) == ("done", False)
        return [group["members"] for group in answer["groups"] if group["relation"] == "identical"]

    assert api.read("groups/duplicates")["state"] == "idle"
    api.ask("groups/duplicates")
    [members] = found()
    assert {member["name"] for member in members} == {"may.jpg", "may-copy.jpg"}
    for undo in (False, True):
        succeeded(
            api.post("/api/not-duplicates", json={"hits": [*map(ref, members)], "undo": undo})
        )
        assert found() == ([members] if undo else [])


def test_clusters_come_in_pages_and_go_stale(library, photos, connect):
    for place, views in ((1, 4), (2, 3)):
        scene = poster(place, (500, 240))
        for n in range(views):
            save(scene.crop((50 * n, 0, 50 * n + 320, 240)), photos / f"{place}-{n}.jpg")
    library.index([photos], ["keypoints"])
    client = connect(library)
    client.ask("groups/clusters")
    assert client.server.context.grouping["clusters"].wait(60)
    second = client.read("groups/clusters?offset=1&limit=1")
    assert (second["total"], second["stale"]) == (2, False)
    assert {m["name"] for m in second["groups"][0]["members"]} == {f"2-{n}.jpg" for n in range(3)}

    (photos / "2-0.jpg").unlink()
    library.index()
    second = client.read("groups/clusters?offset=1")
    assert (len(second["groups"][0]["members"]), second["stale"]) == (2, True)


def test_names_that_are_not_utf8_stay_usable(api):
    odd = api.named("caf\ufffd <b>.png")
    assert api.image(odd["media"]["picture"]).size == (96, 64)
    assert api.post("/api/export", json={"hits": [ref(odd)]}).is_success
    status = api.read("status")
    assert status["files"] == 8
    assert [each["path"].rpartition("/")[2] for each in status["skipped"]] == ["br\ufffdken.jpg"]


@pytest.mark.parametrize(
    "body",
    [
        "{}",
        "{",
        '{"color": "no such colour"}',
        '{"color": "red", "limit": 0}',
        '{"color": "red", "fusion": "none"}',
        '{"color": "red", "filters": {"after": "soon"}}',
        '{"text": [{"text": "a", "weight": NaN}]}',
        '{"text": [{"text": "\\ud800"}]}',
        '{"like": [{"file": 1}]}',
        '{"like": [{"file": 1, "item": 99999999999999999999}]}',
        '{"like": ["photos/thing.png"]}',
        '{"like": [{"path": "photos/thing.png"}]}',
        '{"color": "red", "features": ["semantic(model=photos)"]}',
        '{"color": "red", "weights": {"keypoints(vocabulary=photos)": 1}}',
        '{"color": "red", "filters": {"folder": "~"}}',
    ],
)
def test_bad_requests_are_usage_errors(api, body):
    response = api.post("/api/search", content=body, headers={"Content-Type": "application/json"})
    assert problem(response) == (400, "usage")


def test_a_folder_is_only_matched_against_the_catalogue(api, furnished, tmp_path):
    (tmp_path / "link").symlink_to(furnished[1])
    for folder in (
        tmp_path / "link",
        tmp_path / "absent",
        furnished[1] / "..",
        f"{furnished[1]}/\0",
    ):
        response = api.post("/api/browse", json={"filters": {"folder": str(folder)}})
        assert "is not an indexed folder" in response.json()["message"]


def test_a_request_has_a_size_limit(api):
    assert api.post("/api/search", json={"words": "a" * 1_100_000}).status_code == 413


def test_every_described_route_is_closed_to_strangers(api):
    description = api.read("openapi.json")
    routes = [(m, path) for path, methods in description["paths"].items() for m in methods]
    assert len(routes) >= 22
    with Client(api.server, token=False) as stranger:
        for method, path in [*routes, ("get", "/api/openapi.json"), ("get", "/docs")]:
            response = stranger.request(method, re.sub(r"\{\w+\}", "1", path))
            assert response.status_code == (403 if "/media/" in path else 401), path
    assert api.get("/docs").status_code == 404


def test_a_signed_address_opens_one_thing_only(api, furnished, connect):
    first, second = (
        urlsplit(api.named(n)["media"]["thumbnail"]) for n in ("june.jpg", "thing.png")
    )
    assert api.server.token not in first.geturl()
    with Client(api.server, token=False) as stranger:
        assert stranger.get(first.geturl()).is_success
        for altered in (
            first._replace(path=second.path),
            first._replace(path=first.path.replace("thumbnail", "original")),
            first._replace(query=""),
            first._replace(query="s=%C3%A9"),
        ):
            assert problem(stranger.get(altered.geturl())) == (403, "forbidden")
    assert connect(furnished[0]).get(first.geturl()).status_code == 403  # another run

"""Python as a notebook uses it: examples in memory, arrays, and results as pictures."""

import base64
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from lookalike import UnreadableError, UsageError
from lookalike.search import notebook
from tests.conftest import InProcess
from tests.films import film, shot
from tests.pictures import poster, save
from tests.sounds import melody, write_sound

NAME = '<img src=x onerror=alert(1)> "$a$" & 猫.png'


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("notebook")
    for n in range(3):
        save(poster(n, (320, 240)), home / "photos" / f"{n}.png")
    shutil.copy(home / "photos" / "0.png", home / "photos" / NAME)
    with InProcess(home / "library") as library:
        library.index(home / "photos", ["color", "edges", "keypoints", "fingerprint"])
    return home


@pytest.fixture
def posters(home):
    with InProcess(home / "library") as library:
        yield library


def scores(hits):
    return {hit.path.name: hit.score for hit in hits}


def test_an_example_in_memory_is_as_its_file(posters, tmp_path):
    image = poster(1, (320, 240))
    pixels, grey = np.asarray(image), image.convert("L")
    turned, exif = image.transpose(Image.Transpose.ROTATE_90), Image.Exif()
    exif[0x0112] = 6
    turned.save(tmp_path / "turned.png", exif=exif)
    file = save(image, tmp_path / "colour.png")
    colour = [image, file.read_bytes(), pixels, pixels / 255, pixels.astype(int)]
    colour += [pixels.astype(np.uint16) * 257, np.asarray(image.convert("RGBA"))]
    with Image.open(tmp_path / "turned.png") as opened:
        for path, forms in (
            (file, [*colour, opened, image.convert("CMYK")]),
            (save(grey, tmp_path / "grey.png"), [np.asarray(grey), np.asarray(grey)[..., None]]),
        ):
            expected = scores(posters.search(like=path, features=["color", "edges"]))
            for form in forms:
                found = scores(posters.search(like=form, features=["color", "edges"]))
                assert found == pytest.approx(expected)


def test_every_kind_of_query_takes_one(posters, tmp_path):
    image, other = poster(1, (320, 240)), poster(2, (320, 240))
    assert posters.locate(np.asarray(image)[20:220, 30:300])[0].path.name == "1.png"
    assert posters.search(like=[image], unlike=other, features=["color"])[0].path.name == "1.png"
    for given in ({"sketch": save(other, tmp_path / "s.png")}, {"like": tmp_path / "s.png"}):
        assert posters.search(**dict.fromkeys(given, other)) == posters.search(**given)
    concept = posters.learn("ones", [image, np.asarray(image)[::-1]], other)
    assert (concept.liked, concept.unliked) == (2, 1)
    film(clip := tmp_path / "clip.mp4", shot(1, 1, (25, 0)))
    by_bytes = posters.search(like=clip.read_bytes(), features=["color"])
    assert by_bytes == posters.search(like=clip, features=["color"])


def test_the_bytes_of_a_sound_are_located(library, photos):
    photos.mkdir(exist_ok=True)
    write_sound(sound := photos / "tune.wav", melody(6, 2))
    library.index(sound, ["fingerprint"])
    assert [hit.path for hit in library.locate(sound.read_bytes())] == [sound]


@pytest.mark.parametrize(
    "given, message",
    [
        (3, "type int"),
        ([[0.5, 1]], "type list"),
        (np.zeros((3, 32, 32)), "shape"),
        (np.full((8, 8), 200.0), "from 0 to 1"),
        (np.full((8, 8), np.nan), "from 0 to 1"),
        (np.full((8, 8), "a"), "real numbers"),
        (Image.new("RGB", (0, 0)), "can't be used"),
    ],
)
def test_anything_else_is_refused(posters, given, message):
    with pytest.raises(UsageError, match=message):
        posters.search(like=given)


def test_bytes_that_are_no_file_are_refused(posters):
    for data in (b"", b"photos/0.png"):
        with pytest.raises(UnreadableError, match="in memory"):
            posters.search(like=data)


def test_vectors_are_those_of_an_export(posters, home, tmp_path):
    vectors = posters.vectors("color")
    posters.export_vectors(tmp_path / "v.npy", "color")
    assert np.array_equal(vectors.array, np.load(tmp_path / "v.npy"))
    assert vectors.paths == sorted((home / "photos").iterdir())
    assert len(posters.vectors("color", kind="video").array) == 0


def test_against_lists_a_file_once(posters, home, tmp_path):
    shutil.copy(home / "photos" / "0.png", tmp_path)
    [pairing] = posters.against(tmp_path)
    assert {each.match.name for each in (pairing, *pairing.others)} == {"0.png", NAME}


def pictures(result):
    return list(map(base64.b64decode, re.findall(r'base64,([^"]+)', result._repr_html_())))


def test_results_show_their_own_pictures_while_the_library_lasts(home, tmp_path, monkeypatch):
    monkeypatch.setattr(notebook, "_libraries", {})
    with InProcess(shutil.copytree(home / "library", tmp_path / "library")) as library:
        hits, groups = library.search(kind="image"), library.duplicates()
        expected = [library.thumbnail(hit) for hit in hits]
        copies = [library.thumbnail(member) for member in groups[0].members]
    with InProcess(tmp_path / "other") as other:  # which has the same ids
        other.index(save(poster(9), tmp_path / "others" / "9.png"), ["color"])
    assert pictures(hits) == expected and pictures(hits[1]) == expected[1:2]
    assert pictures(groups) == pictures(groups[0]) == copies
    assert len(pictures(hits.holding(hits * 50))) == notebook.MOST_TILES
    shutil.rmtree(tmp_path / "library")
    page = hits._repr_html_()
    assert "<img" not in page and "&lt;img src=x onerror=alert(1)&gt; &quot;" in page
    assert not (tmp_path / "library").exists()

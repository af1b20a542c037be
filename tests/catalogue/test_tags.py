"""Tags, and what they and imported columns survive."""

import csv
import os
import shutil

import pytest
from PIL import Image

from lookalike import UsageError
from lookalike.store import tags
from tests.catalogue.looking import hits, passing, said, worded
from tests.pictures import write

SAID = (("animal/dog",), {"title": "Sunflowers"})


@pytest.fixture
def tagged(library, load, photos):
    write(photos / "other.png", 2)
    path = write(photos / "a.png", 1)
    library.index([photos])
    library.tag(path, "animal/dog")
    load("path,title\na.png,Sunflowers", "path")
    return path


def test_nesting_capitals_and_removal(library, photos):
    a, b, c = (write(photos / f"{name}.png", seed) for seed, name in enumerate("abc"))
    library.index([photos])
    assert library.tag([a], ["Animal / Dog", "cafe\u0301"]) == 1
    assert library.tag([a, b], "animal/dog") == 1
    library.tag([hit for hit in hits(library) if hit.path == c], ["animals", "animal-x"])
    assert library.tags() == {"Animal/Dog": 2, "animal-x": 1, "animals": 1, "café": 1}
    assert passing(library, lambda _: tags.has("ANIMAL")) == {"a", "b"}
    assert worded(library, "dogs") == {"a.png", "b.png"}
    assert library.tag([a, c], "animal/dog", remove=True) == 1
    assert worded(library, "dogs") == {"b.png"}


@pytest.mark.parametrize("name", ["", "a//b", "/a", "a/ ", 'a"b', "a\nb", "\udce9", "x" * 201])
def test_bad_names(name):
    with pytest.raises(UsageError):
        tags.normal(name)


def test_one_unknown_file_tags_none(library, tagged):
    with pytest.raises(UsageError, match="not in the library"):
        library.tag([tagged, tagged.with_name("no.png")], "new")
    assert library.tags() == {"animal/dog": 1}


def test_links_share_and_copies_do_not(library, photos, tagged):
    (photos / "link.png").symlink_to(tagged)
    shutil.copy(tagged, photos / "copy.png")
    library.index()
    library.tag(photos / "link.png", "late")
    assert library.tags() == {"animal/dog": 1, "late": 1}
    assert said(library) == {"a.png": (("animal/dog", "late"), SAID[1])}


def move(path):
    return path.rename(path.with_name("moved.png"))


def edit(path):
    return write(path, 7)


def save_by_rename(path):
    return write(path.with_name("new.png"), 7).replace(path)


def swap(path):
    other, aside = path.with_name("other.png"), move(path)
    other.rename(path)
    return aside.rename(other)


def move_over_another(path):
    return path.replace(path.with_name("other.png"))


def move_and_retouch(path):
    with Image.open(moved := move(path)) as picture:
        picture.point(lambda level: 0.8 * level).save(moved)
    return moved


@pytest.mark.parametrize(
    "change", [move, edit, save_by_rename, swap, move_over_another, move_and_retouch]
)
def test_they_follow_the_file(library, tagged, change):
    path = change(tagged)
    library.index()
    assert said(library) == {path.name: SAID}
    assert worded(library, "dog sunflower") == {path.name}


def test_an_edit_that_was_indexed_before_it_took_the_name(library, photos, tagged):
    draft = write(photos / "draft.png", 7)
    library.index()
    draft.replace(tagged)
    library.index()
    assert said(library) == {"a.png": SAID}


def test_a_stranger_with_the_same_inode_gets_nothing(library, tagged):
    edit(move(tagged))
    library.index()
    assert said(library) == {}


@pytest.mark.parametrize("name_taken", [False, True])
def test_a_whole_export_has_those_that_wait(library, tagged, tmp_path, name_taken):
    tagged.unlink()
    library.index()
    if name_taken:
        edit(tagged)
        library.index()
    library.export_metadata(table := tmp_path / "whole.csv")
    last = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))[-1]
    path = f"{tagged} (gone)" if name_taken else str(tagged)
    assert (last["path"], last["tags"], last["title"]) == (path, "animal/dog", "Sunflowers")
    assert len(library.import_metadata(table, "path").unmatched) == 1 and said(library) == {}


def test_other_features(library, tagged):
    library.index(features=["color", "texture"])
    assert said(library) == {"a.png": SAID}


@pytest.mark.parametrize("indexed_first", [False, True])
def test_relink(library, photos, tagged, indexed_first):
    new = shutil.copytree(photos, photos.with_name("new"))
    shutil.rmtree(photos)
    if indexed_first:
        library.index([new])
        library.tag(new / "other.png", "late")
    library.relink(photos, new)
    assert said(library) == {"a.png": SAID} | (
        {"other.png": (("late",), {})} if indexed_first else {}
    )
    assert worded(library, "dog sunflower") == {"a.png"}


@pytest.mark.parametrize("name", ["a.png", "mended.png"])
def test_unreadable_for_a_while(library, photos, tagged, name):
    whole = tagged.read_bytes()
    tagged.write_bytes(b"damaged")
    library.index()
    tagged.unlink()
    (photos / name).write_bytes(whole)
    library.index()
    assert said(library) == {name: SAID}


def test_leaving_and_coming_back(library, photos, tagged):
    edit(tagged)
    library.index()
    away = tagged.rename(photos.with_name("away.png"))
    library.index()
    write(tagged, 9)  # a stranger of the same name
    library.index()
    assert said(library) == library.tags() == {}
    shutil.copy(away, photos / "back.png")
    library.index()
    assert said(library) == {"back.png": SAID}


@pytest.mark.parametrize("order", [1, -1])
def test_between_folders_in_separate_runs(library, photos, tagged, order):
    (second := photos.with_name("second")).mkdir()
    shutil.copy(tagged, second / "b.png")
    tagged.unlink()
    for folder in [photos, second][::order]:
        library.index([folder])
    assert said(library) == {"b.png": SAID}
    assert worded(library, "dog sunflower") == {"b.png"}


def test_equal_files_get_their_own_back(library, photos, tagged):
    twin = shutil.copy(tagged, photos / "twin.png")
    library.index()
    library.tag(twin, "twin")
    data = tagged.read_bytes()
    os.remove(twin), os.remove(tagged)
    library.index()
    twin.write_bytes(data), tagged.write_bytes(data)
    library.index()
    assert said(library) == {"a.png": SAID, "twin.png": (("twin",), {})}


@pytest.mark.parametrize("left", [False, True])
def test_forget_erases_them(library, photos, tagged, left):
    with library._catalogue.writing() as db:
        db.execute("""INSERT INTO mark (concept, wanted, digest, position, thumbnail)
                      SELECT 'pets', 1, digest, -1, x'' FROM card""")
    if left:
        tagged.unlink()
        library.index()
    library.forget(photos)
    stored = b"".join(path.read_bytes() for path in library.path.glob("lookalike.sqlite*"))
    assert not [word for word in (b"animal", b"unflower", b"title", b"pets") if word in stored]


def test_forget_spares_other_folders(library, photos, tagged):
    second = write(photos.with_name("second") / "b.png", 5).parent
    away = tagged.rename(photos.with_name("away.png"))
    library.index([photos, second])
    library.forget(second)
    away.rename(tagged)
    library.index()
    assert said(library) == {"a.png": SAID}

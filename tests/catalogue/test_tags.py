"""Tags, and what they and imported columns survive."""

import csv
import os
import shutil
from itertools import pairwise

import pytest
from PIL import Image, ImageOps

from lookalike import UsageError
from lookalike.store import apart, predicates, tags
from tests.catalogue.looking import hits, passing, said, worded
from tests.pictures import picture, write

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
    assert passing(library, lambda _: predicates.tagged("ANIMAL")) == {"a", "b"}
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
    ImageOps.mirror(picture(1)).save(path)
    return path


def save_by_rename(path):
    return edit(path.with_name("new.png")).replace(path)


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
    draft = edit(photos / "draft.png")
    library.index()
    draft.replace(tagged)
    library.index()
    assert said(library) == {"a.png": SAID}


def test_a_stranger_with_the_same_inode_gets_nothing(library, tagged):
    write(move(tagged), 7)
    library.index()
    assert said(library) == {}


@pytest.mark.parametrize("name_taken", [False, True])
def test_a_whole_export_has_those_that_wait(library, tagged, tmp_path, name_taken):
    tagged.unlink()
    library.index()
    if name_taken:
        write(tagged, 7)
        library.index()
    library.export_metadata(table := tmp_path / "whole.csv")
    last = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))[-1]
    path = f"{tagged} (gone)" if name_taken else str(tagged)
    assert (last["path"], last["tags"], last["title"]) == (path, "animal/dog", "Sunflowers")
    assert len(library.import_metadata(table, "path").unmatched) == 1 and said(library) == {}


def pairs(library):
    names = {hit.file: hit.path.name for hit in hits(library)}
    with library._catalogue.reading() as db:
        return sorted(sorted(map(names.get, pair)) for pair in apart.kept_apart(db))


def test_a_stranger_that_takes_the_name_gets_nothing(library, photos, tagged):
    library.not_duplicates([tagged, photos / "other.png"])
    data = tagged.read_bytes()
    write(tagged, 7)
    library.index()
    assert (said(library), pairs(library), worded(library, "dog")) == ({}, [], set())
    (photos / "back.png").write_bytes(data)
    library.index()
    assert (said(library), pairs(library)) == ({"back.png": SAID}, [["back.png", "other.png"]])


@pytest.mark.parametrize("burst", [False, True])
def test_renumbering_by_copying(library, photos, burst):
    paths = [write(photos / f"{n}.png", 1 if burst else n, (90 + n, 60)) for n in range(4)]
    library.index([photos])
    library.tag(paths[1], "one"), library.tag(paths[2], "two")
    for earlier, later in pairwise(paths):
        shutil.copyfile(later, earlier)
    paths[3].unlink()
    library.index()
    assert said(library) == {"0.png": (("one",), {}), "1.png": (("two",), {})}


def test_a_removed_tag_does_not_come_back_with_an_undone_edit(library, tagged):
    original = tagged.read_bytes()
    edit(tagged)
    library.index()
    library.tag(tagged, "animal/dog", remove=True)
    tagged.write_bytes(original)
    library.index()
    assert said(library) == {"a.png": ((), SAID[1])}


def test_an_edit_made_while_excluded(library, photos, tagged):
    library.index([photos], exclude=["a.png"])
    edit(tagged)
    library.index([photos], exclude=[])
    assert said(library) == {"a.png": SAID}


def test_a_copy_stands_in_for_an_absent_file_only_until_it_is_back(library, photos, tagged):
    (photos / "in").mkdir()
    twins = [shutil.copy(tagged, photos / "in" / name) for name in ("b.png", "c.png")]
    library.index()
    library.not_duplicates(twins)
    library.index([photos], exclude=["in"])
    library.index([photos], exclude=[])
    assert pairs(library) == [["b.png", "c.png"]]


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


def test_forget_leaves_them_to_files_that_live_elsewhere(library, photos, tagged):
    library.not_duplicates([tagged, photos / "other.png"])
    new = shutil.copytree(photos, photos.with_name("new"))
    library.tag(photos / "other.png", "shared"), write(photos / "only.png", 5)
    library.index([photos, new])
    library.tag(photos / "only.png", "secret")
    library.forget(photos)
    assert said(library) == {"a.png": SAID, "other.png": (("shared",), {})}
    assert pairs(library) == [["a.png", "other.png"]]
    stored = b"".join(path.read_bytes() for path in library.path.glob("lookalike.sqlite*"))
    assert b"secret" not in stored and bytes(photos) + b"/" not in stored


@pytest.mark.parametrize("source_indexed", [False, True])
def test_forget_spares_a_file_that_moved_to_where_no_scan_has_been(
    library, photos, tagged, source_indexed
):
    second = write(photos.with_name("second") / "b.png", 5).parent
    library.index([second])
    library.learn("pets", [tagged])
    shutil.copy(tagged, second / "kept.png"), tagged.unlink()
    if source_indexed:
        library.index([photos])
    library.forget(photos)
    library.index()
    assert said(library) == {"kept.png": SAID} and library.concepts() == {"pets": (1, 0)}


def test_a_pair_outlives_a_move_by_copying_and_then_an_absence(library, photos, tagged):
    library.not_duplicates([tagged, photos / "other.png"])
    moved = shutil.copy(tagged, photos / "moved.png")
    library.index()
    tagged.unlink()
    library.index()
    shutil.copy(moved, photos / "copy.png")
    library.index()
    library.index([photos], exclude=["moved.png"])
    library.index([photos], exclude=[])
    assert ["moved.png", "other.png"] in pairs(library)


def test_forget_erases_earlier_versions(library, photos, tagged):
    second = write(photos.with_name("second") / "b.png", 5).parent
    edit(tagged)
    library.index([photos, second])
    tagged.rename(second / "a.png")
    library.index()
    library.forget(second)
    with library._catalogue.reading() as db:
        assert [db.execute(f"SELECT * FROM {t}").fetchall() for t in ("card", "preview")] == [
            [],
            [],
        ]


def test_forget_spares_an_absent_folder_with_a_copy_in_the_forgotten(library, photos, tagged):
    second = shutil.copytree(photos, photos.with_name("second"))
    library.index([photos, second], exclude=[])
    library.index([photos], exclude=["a.png"])
    library.forget(second)
    library.index([photos], exclude=[])
    assert said(library) == {"a.png": SAID}


def test_forget_spares_other_folders(library, photos, tagged):
    second = write(photos.with_name("second") / "b.png", 5).parent
    away = tagged.rename(photos.with_name("away.png"))
    library.index([photos, second])
    library.forget(second)
    away.rename(tagged)
    library.index()
    assert said(library) == {"a.png": SAID}

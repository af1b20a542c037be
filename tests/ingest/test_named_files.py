"""Indexing files without their neighbours."""

from pathlib import Path

import pytest

from lookalike import UsageError
from lookalike.store import folders
from tests.conftest import InProcess
from tests.pictures import fill, picture, save


def held(library):
    return {hit.path for hit in library.search(kind="image", all=True)}


def test_only_the_named_files_are_indexed_and_kept_up_to_date(library, photos):
    first, second, third = fill(photos, 3)
    below = save(picture(7), photos / "below" / "x.png")
    assert library.index(first, ["color"]).added == 1
    assert library.index([second]).added == 1
    assert held(library) == {first, second} and library.search(kind="image").coverage is None
    assert library.folder_state(photos) == library.folder_state(below.parent) == "unfinished"
    save(picture(8), first), second.unlink()
    report = library.index()
    assert (report.added, report.changed, report.removed) == (0, 1, 1)
    library.index(photos)
    assert held(library) == {first, third, below}


def test_neighbours_in_an_indexed_folder_stay_as_they_are(library, photos):
    kept, deleted = fill(photos, 2)
    library.index(photos, ["color"], exclude=["out*"])
    deleted.unlink()
    named, other = (
        save(picture(5 + n), photos / name) for n, name in enumerate(["out.png", "z.png"])
    )
    report = library.index(named)
    assert (report.added, report.removed, report.unchanged) == (1, 0, 0)
    assert held(library) == {kept, deleted, named}
    library.index()
    assert held(library) == {kept, named, other}


def test_folders_beside_a_named_file_are_their_own(library, photos, tmp_path):
    before, after, never = (save(picture(n), photos / str(n) / "x.png") for n in range(3))
    named = save(picture(4), photos / "named.png")
    library.index(before.parent, ["color"])
    library.index(named)
    assert library.index(after.parent).offline == []
    assert library.index().unchanged == 3 and held(library) == {before, after, named}
    assert library.folders() == [photos, before.parent, after.parent]
    with InProcess(tmp_path / "merged") as merged:
        merged.merge(library.path)
        merged.index()
        assert held(merged) == {before, after, named}
    library.index(photos)
    assert never in held(library) and library.folders() == [photos]


@pytest.mark.parametrize("whole", ["old", "new", None])
def test_relinking_named_files_drops_and_adds_nothing(library, photos, whole):
    old, new = photos / "outer" / "old", photos / "new"
    moved, there = save(picture(1), old / "a.png"), save(picture(2), new / "b.png")
    library.index(old.parent if whole == "old" else moved, ["color"])
    library.index(new if whole == "new" else there)
    neighbour = save(picture(3), new / "c.png")
    moved = moved.rename(new / moved.name)
    assert library.relink(old, new) == 1
    library.index()
    assert held(library) == {moved, there, *([neighbour] if whole else [])}


def test_named_files_are_forgotten_by_their_folder(library, photos):
    first, _ = fill(photos, 2)
    library.index(first, ["color"])
    with pytest.raises(UsageError, match="Only a folder"):
        library.forget(first)
    assert library.forget(photos) == 1
    assert library.index().added == 0


def test_files_may_be_in_more_than_a_thousand_folders(library, photos):
    library.index(named := fill(photos, 1), ["color"])
    with library._catalogue.writing() as db:
        for number in range(1100):
            folders.add_root(db, Path(photos, str(number)), "")
    assert held(library) == set(named)


def test_a_broken_file_is_reported(library, photos):
    paths = fill(photos, 3)
    paths[0].write_bytes(b"no picture")
    report = library.index(paths[:2], ["color"])
    assert (report.added, [each.path for each in report.skipped]) == (1, paths[:1])

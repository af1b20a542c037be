"""A merged library against one that was built whole."""

import json
import shutil
import sqlite3
from contextlib import ExitStack, closing

import pytest
from typer.testing import CliRunner

from lookalike import LibraryError, Merged, UsageError
from lookalike.cli import app
from lookalike.features.keypoints import GENERIC
from lookalike.ingest.maintenance import merge, vocabulary
from lookalike.ingest.pipeline import Pipeline
from lookalike.store import contents, folders, recipes, videos
from lookalike.store.catalogue import DATABASE
from tests.conftest import InProcess
from tests.films import film, shot
from tests.pictures import counts, fill, names, poster, save, write

FEW = ["color"]
# Every table is in one of these. A new one must be copied by a merge, or be derived.
COPIED = {
    *(
        "setting",
        "recipe",
        "root",
        "folder",
        "pending",
        "obstacle",
        "ignored",
        "file",
        "cue",
        "apart",
    ),
    *("content", "item", "thumbnail", "value", "extraction", "part", "cut", "unchecked"),
    *("card", "tag", "heading", "cell", "preview", "mark", "mark_value"),
}
DERIVED = {
    *("words", "cue_words", "passage", "passage_words", "place"),
    *("words_stems", "cue_words_stems", "passage_words_stems"),
    *("words_exact", "cue_words_exact", "passage_words_exact"),
    *("page_words", "page_words_exact", "page_words_stems"),
    *("page_letters", "page_letters_trigrams"),
    *("tally", "arrival", "released", "segment", "tombstone", "verdict", "checksum"),
}
ITEM = "item JOIN content ON content.id = item.content"
CARD = "JOIN card ON card.id = card"
FILES = """WITH f AS (SELECT file.*, CAST(root.path || '/' || file.path AS TEXT) AS whole
           FROM file JOIN root ON root.id = root) """
# All that a catalogue holds, with no ids.
VIEWS = (
    "SELECT path, volume, listed FROM root",
    "SELECT * FROM folder",
    "SELECT path FROM pending",
    "SELECT digest, size, kind, metadata, duration, parts, rough, damaged, cues FROM content",
    "SELECT whole, state, problem, taken, digest FROM f LEFT JOIN content c ON c.id = content",
    f"SELECT digest, position, time, item.rough, data FROM {ITEM} JOIN thumbnail ON item = item.id",
    f"""SELECT digest, position, key, data FROM {ITEM} JOIN value ON item = item.id
        JOIN recipe ON recipe.id = recipe""",
    """SELECT digest, key FROM extraction JOIN content ON content.id = content
       JOIN recipe ON recipe.id = recipe""",
    "SELECT digest, start FROM part JOIN content ON content.id = content WHERE start >= 0",
    "SELECT digest, time FROM cut JOIN content ON content.id = content",
    "SELECT whole, start, text FROM cue JOIN f ON f.id = file",
    "SELECT text, with_next FROM cue_words",
    """SELECT whole, name, folders, w.caption, w.keywords, tags, cells, settings
       FROM words w JOIN f USING (id)""",
    f"SELECT path, file IS NULL, name FROM tag {CARD}",
    f"SELECT path, name, text FROM cell {CARD} JOIN heading ON heading.id = heading",
    """SELECT concept, wanted, digest, position, key, data FROM mark
       JOIN mark_value ON mark = mark.id JOIN recipe ON recipe.id = recipe""",
    """SELECT min(a.path, b.path), max(a.path, b.path) FROM apart
       JOIN card a ON a.id = first JOIN card b ON b.id = second""",
)


@pytest.fixture
def new(tmp_path, tiny_model):
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(InProcess(tmp_path / name))


@pytest.fixture
def video(photos, monkeypatch):
    for module in (contents, videos):
        monkeypatch.setattr(module, "PART_SECONDS", 2)
    return film(photos / "b" / "film.mp4", shot(1, 2.5), shot(2, 1.5), shot(3, 2))


def held(library, views=VIEWS):
    with library._catalogue.reading() as db:
        return {view: sorted(db.execute(FILES + view), key=repr) for view in views}


def on_disk(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_table_is_copied_or_knowingly_left(library):
    with library._catalogue.reading() as db:
        sql = "SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual')"
        tables = {name for (name,) in db.execute(sql) if not name.startswith("sqlite_")}
    assert tables - DERIVED == COPIED


def test_a_merged_library_answers_as_one_built_whole(new, photos, video, tmp_path, monkeypatch):
    a, b = photos / "a", photos / "b"
    here, there = fill(a, 3), fill(b, 3, start=3)
    thing = save(poster(9), b / "thing.jpg", taken="2020:01:02 03:04:05", place=(48, 2))
    twins = [shutil.copy(thing, b / "twin.jpg"), thing]
    shutil.copy(thing, a / "shared.jpg")
    (b / "broken.jpg").write_bytes(b"no picture")
    (b / "film.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nhello harbour\n")
    (table := tmp_path / "table.csv").write_text("name,owner\n3.png,Ada\n")
    first, second, whole = new("first"), new("second"), new("whole")
    for library in (first, whole):
        library.index([a])
        library.tag(here[0], "mine")
        library.learn("blobs", like=[here[1]])
    for library in (second, whole):
        library.index([b], exclude=["*.gif"])
        library.tag(there, "theirs/all")
        library.import_metadata(table, "name")
        library.learn("blobs", like=[there[0]], unlike=[there[1]])
        library.not_duplicates(twins)
    away = there[2].rename(tmp_path / "away.png")
    second.index(), whole.index(), second.close()
    before = on_disk(second.path)

    monkeypatch.setattr(merge, "TURN_SECONDS", 0)
    for stop in (1, 3, 5):

        def interrupt(progress, stop=stop):
            if progress.done >= stop:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            first.merge(second.path, progress=interrupt)
    first.merge(second.path)
    assert held(first) == held(whole)
    assert [view for view, found in held(first).items() if not found] == [VIEWS[2], VIEWS[8]]
    assert first.merge(second.path) == Merged(0, 0, 5, 0, 0) and held(first) == held(whole)
    assert on_disk(second.path) == before

    for ask in (
        lambda library: library.search("a dog", limit=99),
        lambda library: library.search(like=[there[0]], limit=99),
        lambda library: library.search(words="harbour"),
        lambda library: library.locate(thing),
    ):
        ours, true = ({(h.path, h.start): h.score for h in ask(x)} for x in (first, whole))
        assert true and ours == pytest.approx(true, abs=1e-4)
    assert [g.paths for g in first.duplicates()] == [g.paths for g in whole.duplicates()]
    assert counts(first.index()) == {"unchanged": 9} and not first.check().problems
    away.rename(there[2]), first.index()
    assert first.tags()["theirs/all"] == 3


@pytest.mark.parametrize("mounted", [True, False])
@pytest.mark.parametrize(("ours", "theirs"), [("", "in"), ("in", ""), ("", "")])
def test_equal_and_nested_folders_become_one(new, photos, ours, theirs, mounted):
    fill(photos, 2), fill(photos / "in", 2, start=2)
    first, second, whole = new("first"), new("second"), new("whole")
    for library, folder, tag in ((first, ours, "ours"), (second, theirs, "theirs")):
        for each in (library, whole):
            each.index([photos / folder], FEW)
            each.tag(photos / "in" / "2.png", tag)
    if not mounted:
        photos.rename(photos.with_name("away"))
    first.merge(second.path)
    if not mounted:
        photos.with_name("away").rename(photos)
        assert first.index().extracted == 0
    assert held(first) == held(whole)


def test_two_disks_at_one_path_stay_apart(new, photos):
    first, second = new("first"), new("second")
    write(photos / "x.png", 1), second.index([photos], FEW)
    photos.rename(photos.with_name("away"))
    write(photos / "x.png", 2, (50, 50)), first.index([photos], FEW)
    assert first.merge(second.path).added == 1 and first.merge(second.path).added == 0
    hits = first.search(color="#808080")
    assert {(hit.size, hit.offline) for hit in hits} == {((96, 64), True), ((50, 50), False)}


@pytest.mark.parametrize("newer_first", [True, False])
def test_the_later_version_of_a_file_wins_and_has_both_cards(new, photos, tmp_path, newer_first):
    fill(photos, 3)
    libraries = [new("older"), new("newer")]
    for seed, library in enumerate(libraries):
        write(photos / "x.png", 10, (60 + seed, 60))
        library.index([photos], FEW)
        (table := tmp_path / "t.csv").write_text(f"name,by,tags\nx.png,{library.path.name},t{seed}")
        library.import_metadata(table, "name")
    first, second = reversed(libraries) if newer_first else libraries
    merged = first.merge(second.path)
    assert (merged.changed, merged.conflicts) == (not newer_first, 1)
    [hit] = first.search(words="t0 t1")
    assert hit.size == (61, 60) and hit.columns["by"] == first.path.name
    assert first.status().items == 4 and counts(first.index()) == {"unchanged": 4}


@pytest.mark.parametrize("newer_first", [True, False])
def test_two_pictures_at_one_path_keep_their_own_tags(new, photos, newer_first):
    fill(photos, 3)
    libraries = [new("older"), new("newer")]
    for seed, library in enumerate(libraries):
        write(photos / "x.png", 10 + seed)
        library.index([photos], FEW)
        library.tag(photos / "x.png", f"t{seed}")
    first, second = reversed(libraries) if newer_first else libraries
    first.merge(second.path)
    assert first.tags() == {"t1": 1}
    write(photos / "back.png", 10), first.index()
    assert names(first.search(words="t0")) == ["back.png"]


def test_features_add_up_and_the_rest_is_counted(new, photos):
    fill(photos, 2)
    first, second = new("first"), new("second")
    first.index([photos], ["color"])
    write(photos / "late.png", 9), second.index([photos], ["edges"])
    assert first.merge(second.path) == Merged(1, 0, 2, 0, incomplete=1)
    assert first.index().extracted == 1
    assert first.status().features == {"color": 3, "edges": 3}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(None, "part"), ("quick", "full"), ("full", "quick"), ("part", "full"), ("quick", "part")],
)
def test_videos_in_any_state(new, photos, video, monkeypatch, ours, theirs):
    def build(library, state):
        save, saved = videos.save, []

        def save_one(*arguments):
            if saved:
                raise KeyboardInterrupt
            saved.append(save(*arguments))

        if state == "part":
            with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
                patch.setattr(videos, "save", save_one)
                patch.setattr(Pipeline, "run", one_at_a_time)
                library.index([photos], FEW)
        elif state:
            library.index([photos], FEW, quick=state == "quick")
        return library

    run = Pipeline.run

    def one_at_a_time(pipeline, executor, _):
        return run(pipeline, executor, lambda: 1)

    first, second = build(new("first"), ours), build(new("second"), theirs)
    first.merge(second.path)
    if ours is None:
        assert held(first) == held(second) and held(first)[VIEWS[8]]
    assert first.index().extracted == ("full" not in (ours, theirs))
    assert held(first) == held(build(new("whole"), "full"))


def test_a_vocabulary_comes_along(new, photos):
    thing = save(poster(9), photos / "thing.png")
    first, second = new("first"), new("second")
    (second.path / recipes.VOCABULARIES).mkdir()
    shutil.copy(GENERIC, second.path / recipes.VOCABULARIES / "vocabulary-own.npz")
    vocabulary.adopt(second._catalogue, "vocabulary-own.npz")
    second.index([photos], ["keypoints"])
    assert first.merge(second.path).incomplete == 0
    second.close(), shutil.rmtree(second.path)
    assert names(first.locate(thing)) == ["thing.png"] and first.index().extracted == 0


def test_no_choice_drops_the_other_librarys_files(new, photos):
    fill(photos, 1), fill(photos / "in", 1, start=1), write(photos / "x.jpg", 5)
    first, second = new("first"), new("second")
    first.index([photos], FEW, exclude=["*.jpg", "*.gif"]), first.forget(photos / "in")
    second.index([photos], FEW, exclude=["*.gif"])
    assert first.merge(second.path).added == 2
    assert counts(first.index()) == {"unchanged": 3}
    with first._catalogue.reading() as db:
        assert folders.choices(db)[photos].exclude == ("*.gif",)


def test_the_command_and_its_refusals(new, photos, tmp_path):
    fill(photos, 2)
    first, second, newer = new("first"), new("second"), new("newer")
    second.index([photos], FEW), newer.close()
    with closing(sqlite3.connect(newer.path / DATABASE)) as db:
        db.execute("PRAGMA user_version = 99")
    (tmp_path / "junk").mkdir(), (tmp_path / "junk" / DATABASE).write_bytes(b"junk" * 999)
    for wrong, error, words in (
        (photos, UsageError, "no library in"),
        (first.path, UsageError, "into itself"),
        (newer.path, LibraryError, "format 99"),
        (tmp_path / "junk", LibraryError, "junk.* is damaged"),
    ):
        with pytest.raises(error, match=words):
            first.merge([second.path, wrong])
    assert first.status().files == 0 and len(list(photos.iterdir())) == 2
    command = ["merge", str(second.path), "--library", str(first.path), "--json"]
    assert json.loads(CliRunner().invoke(app, command).stdout)["added"] == 2

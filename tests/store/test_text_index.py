"""Words are found in every script, in a new catalogue and in one that format 1 wrote."""

import re
import shutil
import sqlite3
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest

from lookalike import UsageError
from lookalike.indexes.transcripts import RECIPE_PREFIX, encode
from lookalike.media.metadata.record import Metadata
from lookalike.media.video.subtitles import Cue
from lookalike.store import catalogue, folding, readonly, text_index, transcripts

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1" / "library"
# A text, queries that find it, and queries that don't.
CASES = [
    ("Łódź Tromsø Đà Nẵng", ["lodz", "ŁÓDŹ", "tromso", '"da nang"'], ["odz", "troms"]),
    ("Straße Ærø İstanbul Hawai\u02bbi", ["STRASSE", "aero", "ISTANBUL", "hawaii"], ["strase"]),
    ("Αθήνα οδός ᾠδή", ["ΑΘΗΝΑ", "αθηνα", "ΟΔΟΣ", "ωδη", "Αθή*"], ["αθην"]),
    ("Ёлка мой фи\u0301льм", ["елка", "МОЙ", "мои\u0306", "фильм"], ["мои"]),
    ("مُحَمَّد أحمد ٢٠١٩", ["محمد", "احمد", "2019"], ["حمد"]),
    ("שָׁלוֹם", ["שלום", "שָׁלוֹם"], ["של"]),
    ("दाल चावल", ["दाल", "दा*"], ["दिल", "दल", "ल"]),
    ("ปู่กินข้าวกับน้ำ ๒๕๖๒", ["ปู่", "ข้าว", "น้ำ", "๒๕๖๒"], ["ปู", "ขาว", "ข่าว"]),
    (
        "夜の東京でかぎとパン",
        ["東京", "かぎ", "かき\u3099", "ﾊﾟﾝ"],
        ["京東", "かき", "バン"],
    ),
    ("서울에서", ["서울", unicodedata.normalize("NFD", "서울")], ["서우"]),
    ("our wedding", ["weddi*", "wedding*", "weddings", "our weddi*"], ["weddings*", "my weddi*"]),
    ("party🥳time ❤\ufe0flove🫨you", ["party", "time", "love", "you"], ["partytime"]),
    ("July dogs", ['"July"', 'dog "july"'], ['"Julie"', "“Julie”", '"dog"', 'cat "July"']),
    ("Donau\u00adschiff \u200fIMG_2019x", ["donauschiff", "img", "2019"], ["donau", "201"]),
]
FIRST = 100  # the id of the first case's rows


def add_file(db, number):
    sql = """INSERT INTO file (id, root, path, size, mtime, ctime, inode, device, sidecars, content)
             SELECT ?1, root, ?2, 0, 0, 0, 0, 0, '', ?1 FROM file LIMIT 1"""
    db.execute(
        "INSERT INTO content (id, digest, size, kind, metadata, parts, cues)"
        " VALUES (?1, ?1, 0, 'audio', '{}', 1, '[]')",
        (number,),
    )
    db.execute(sql, (number, b"%d" % number))
    db.execute("INSERT OR IGNORE INTO recipe VALUES (?, ?, '', 0)", (FIRST, RECIPE_PREFIX))
    db.execute("INSERT INTO extraction VALUES (?, ?)", (FIRST, number))


def spoken(text):
    return [Cue(n, n + 1, f" {word}") for n, word in enumerate(text.split())]


def say(db, number, words):
    db.execute(
        "INSERT INTO item (id, content, position, width, height, time, rough)"
        " VALUES (?1, ?1, 0, 0, 0, 0, 0)",
        (number,),
    )
    sql = "INSERT INTO value (item, recipe, data) VALUES (?, ?, ?)"
    db.execute(sql, (number, FIRST, encode(words).tobytes()))
    transcripts.write_missing(db, number)


def as_format_1_wrote(text):
    text = unicodedata.normalize("NFKC", text)
    text = re.sub("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]", r" \g<0> ", text)
    return re.sub(r"\d+", r" \g<0> ", text)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "library")


@pytest.fixture
def old(folder):
    """A library of format 1, with each case as a caption, a subtitle and speech."""
    with closing(sqlite3.connect(folder / catalogue.DATABASE)) as db, db:
        for id_, (text, *_) in enumerate(CASES, FIRST):
            add_file(db, id_)
            stored, words = as_format_1_wrote(text), spoken(text)
            columns = ", ".join(text_index.WEIGHTS)
            sql = f"INSERT INTO words (rowid, {columns}) VALUES (?, '', '', ?, '', '', '', '')"
            db.execute(sql, (id_, stored))
            db.execute("INSERT INTO cue VALUES (?1, ?1, 0, 1, ?2)", (id_, text))
            sql = "INSERT INTO cue_words (rowid, text, with_next) VALUES (?, ?, '')"
            db.execute(sql, (id_, stored))
            sql = "INSERT INTO passage VALUES (?1, ?1, ?2, ?3)"
            db.execute(sql, (id_, FIRST, encode(words).tobytes()))
            lines = "\n".join(as_format_1_wrote(word.text) for word in words)
            db.execute("INSERT INTO passage_words (rowid, lines) VALUES (?, ?)", (id_, lines))
    return folder


@pytest.fixture
def db(folder):
    with closing(catalogue.Catalogue(folder)) as opened, opened.writing() as db:
        yield db


def assert_cases(db):
    for file, (_, finding, missing) in enumerate(CASES, FIRST):
        for query in (*finding, *missing):
            found = [
                file in text_index.search(db, query),
                file in [match[0] for match in text_index.search_cues(db, query)],
                file in [match[0] for match in transcripts.search(db, query)],
            ]
            assert found == [query in finding] * 3, query


@pytest.mark.parametrize("field", ["name", "folder", "caption", "tag", "cell"])
def test_every_script(db, field):
    for file, (text, *_) in enumerate(CASES, FIRST):
        add_file(db, file)
        given = dict.fromkeys(["name", "folder", "caption", "tag", "cell"], "") | {field: text}
        path, metadata = f"{given['folder']}/{given['name']}", Metadata(caption=given["caption"])
        text_index.write(db, file, path, metadata, "", [given["tag"]], {"x": given["cell"]})
        text_index.write_cues(db, file, [Cue(0, 1, text)])
        say(db, file, spoken(text))
    assert_cases(db)


@pytest.mark.parametrize("writable", [True, False])
def test_format_1_is_searched_by_the_same_rules(old, monkeypatch, writable):
    monkeypatch.setattr(readonly, "is_writable", lambda _: writable)
    with closing(catalogue.open_catalogue(old)) as opened, opened.reading() as db:
        assert_cases(db)
        assert len(text_index.search(db, "zuri*")) == 2  # a tag that the released code wrote


def test_an_upgrade_that_stops_midway_loses_nothing(old, monkeypatch):
    def dump():
        with closing(sqlite3.connect(old / catalogue.DATABASE)) as db:
            tables = "sqlite_master", "words", "cue_words", "passage_words"
            return [db.execute(f"SELECT * FROM {table}").fetchall() for table in tables]

    def fold_until_speech(text):
        assert "\n" not in text
        return text

    before = dump()
    with monkeypatch.context() as patch, pytest.raises(catalogue.LibraryError):
        patch.setattr(folding, "fold", fold_until_speech)
        catalogue.Catalogue(old)
    assert dump() == before
    with closing(catalogue.Catalogue(old)) as opened, opened.reading() as db:
        assert_cases(db)


def test_rewritten_and_deleted_text_leaves_both_indexes(db):
    add_file(db, FIRST)
    for text in ("walruses", "puffins"):
        text_index.write(db, FIRST, text, Metadata(), "", [], {})
        text_index.write_cues(db, FIRST, [Cue(0, 1, text)])
    say(db, FIRST, spoken("puffins"))
    assert text_index.search(db, "walrus") == text_index.search(db, "walr*") == {}
    assert list(text_index.search(db, "puffin puff*")) == [FIRST]
    db.execute("DELETE FROM file WHERE id = ?", (FIRST,))
    db.execute("DELETE FROM content WHERE id = ?", (FIRST,))
    for table in text_index.TABLES:
        for query in ("walrus", "puffin", "puff*"):
            assert text_index.matches(db, table, query, "1") == {}


def test_speech_is_timed_by_plain_and_quoted_words_together(db):
    add_file(db, FIRST)
    say(db, FIRST, spoken("so then dogs chased Julie home"))
    assert [cue.start for _, cue, _ in transcripts.search(db, 'dog chas* "Julie"')] == [2]


def test_a_mark_that_is_transcribed_apart_stays_with_its_letter(db):
    add_file(db, FIRST)
    say(db, FIRST, [Cue(n, n + 1, part) for n, part in enumerate(["ก", "ิน", "ข", "้", "าว"])])
    assert [cue.start for _, cue, _ in transcripts.search(db, "ข้าว")] == [2]


def test_a_name_is_parted_at_capitals_in_any_script():
    assert folding.fold_name("Cafe\u0301Łódź") == "cafelodz cafe lodz"


def test_symbols_alone_are_no_query(db):
    with pytest.raises(UsageError, match="no letters or digits"):
        text_index.search(db, '🥳 "" * \u0e49')

"""Importing and exporting."""

import csv
import io
import json
import os
import shutil

import openpyxl
import pytest
from typer.testing import CliRunner

from lookalike import Unjoined, UsageError
from lookalike.cli import app
from tests.catalogue.looking import said, worded
from tests.conftest import InProcess
from tests.pictures import write

PATHS = [
    "007.png",
    "7.png",
    "x/a.png",
    "y/a.png",
    "pair.png",
    "pair.jpg",
    "e\u0301.png",
    "y/v.2.png",
]


@pytest.fixture
def indexed(library, photos):
    for seed, path in enumerate(PATHS):
        write(photos / path, seed)
    library.index([photos])


def test_keys(indexed, load, photos):
    elsewhere = write(photos.with_name("elsewhere") / "7.png", 50)
    fitting = {
        "007": "007.png",
        "7.PNG": "7.png",
        "x/a.png": "x/a.png",
        r".\y\a.png": "y/a.png",
        r"C:\Users\Ann\x\a.png": "x/a.png",
        "y/a": "y/a.png",
        str(photos / "pair.jpg"): "pair.jpg",
        (photos / "e\u0301.png").as_uri(): "e\u0301.png",
        "\xe9": "e\u0301.png",
        "v.2": "y/v.2.png",
    }
    misses = ["07", "z/a.png", r"C:\z\a.png", "007.jpg", str(elsewhere)]
    report = load("\n".join(["file", "a.png", "pair", *misses, *fitting]))
    assert report.ambiguous == [
        Unjoined(2, "a.png", (photos / "x/a.png", photos / "y/a.png")),
        Unjoined(3, "pair", (photos / "pair.jpg", photos / "pair.png")),
    ]
    assert report.unmatched == [Unjoined(line, key) for line, key in enumerate(misses, 4)]
    assert report.matched == {n: photos / path for n, path in enumerate(fitting.values(), 9)}
    assert load("file\na.png", folder=photos / "y").matched == {2: photos / "y/a.png"}


def test_rows_that_disagree_are_left_out(indexed, library, load):
    report = load('path,title\n7,"One\nline more"\n7.png,Two\n007,Same\n007,Same', "path")
    assert [(row.line, row.rivals) for row in report.ambiguous] == [(2, (4,)), (4, (2,))]
    assert said(library) == {"007.png": ((), {"title": "Same"})}


def test_importing_again_and_removing(indexed, library, load):
    load('path,Title,year,tags\n7,Sunflowers,1888,"oil, still life"\n007,Irises,1889,', "path")
    load("path,title\n007,", "path")
    assert library.columns() == {"Title": 1, "year": 2}
    assert library.tags() == {"oil": 1, "still life": 1}
    assert worded(library, "sunflower") == {"7.png"} and not worded(library, "irises")
    library.remove_columns("TITLE")
    assert library.columns() == {"year": 2} and not worded(library, "sunflower")
    with pytest.raises(UsageError, match="line 3"):
        load("path,year,tags\n7,1,fine\n007,2,a//b", "path")
    assert said(library)["7.png"] == (("oil", "still life"), {"year": "1888"})


CELLS = ["=1+1", "'=x", '="007"', "@a", "+49 30", "-5", "-a", "007", "1.50", "1e3", "0.1", "TRUE"]
CELLS += ["a\nb", 'a "b", c;', "\x01_x0041_", "#N/A", "12345678901234567890", "2021-06-30", "'"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_an_export_restores_everything(library, load, photos, tmp_path, suffix):
    odd = write(photos / os.fsdecode(b"=\\\xe9\n.png"), 1)
    write(photos / "b.png", 2)
    library.index([photos])
    library.tag(odd, ["=cmd", "a; b", "c, d", "Animal/Dog"])
    names = ["=sum", "width", *(f"c{n}" for n in range(len(CELLS) - 2))]
    guarded = ["'" + cell if cell[:2] in ("'=", '="') else cell for cell in CELLS]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
        [["path", *names], ["b.png", *guarded]]
    )
    load(text.getvalue(), "path")
    assert said(library)["b.png"][1] == dict(zip(names, CELLS, strict=True))

    export = tmp_path / f"all{suffix}"
    assert library.export_metadata(export) == 2
    if suffix == ".xlsx":
        types = {cell.data_type for row in openpyxl.load_workbook(export).active for cell in row}
        assert types == {"s", "n"}
    else:
        cells = [c for row in csv.reader(io.StringIO(export.read_text("utf-8"))) for c in row]
        assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == ["-5"]
    with pytest.raises(UsageError, match="exists"):
        library.export_metadata(export)
    copy = shutil.copytree(photos, tmp_path / "copy")
    for folder, options in (photos, {}), (copy, {"folder": copy}):
        with InProcess(tmp_path / f"library of {folder.name}") as fresh:
            fresh.index([folder], ["color"])
            fresh.import_metadata(export, "path", **options)
            assert said(fresh) == said(library)
            assert list(fresh.columns()) == names


def test_exporting_hits(indexed, library, load, photos):
    load("file,title\n007,Irises")
    found = library.search(like=photos / "007.png", limit=3)
    library.export_metadata(text := io.StringIO(), found)
    rows = list(csv.DictReader(io.StringIO(text.getvalue())))
    assert [row["path"] for row in rows] == [str(hit.path) for hit in found]
    assert [float(row["hit.score"]) for row in rows] == pytest.approx(
        [h.score for h in found], abs=1e-6
    )
    assert [rows[0][name] for name in ("file", "title", "file.width")] == ["007", "Irises", "96"]


def test_commands(indexed, photos, tmp_path):
    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status
        return result.stdout

    run("tag", "[red]", photos / "7.png", photos / "007.png")
    run("tag", "[red]", photos / "007.png", "--remove")
    assert run("tag").split() == ["files", "tag", "1", "[red]"]
    (table := tmp_path / "table.csv").write_text("id;title\n7;Irises\n8;Roses")
    assert run("metadata", "import", table, "--key", "id") == "line 3: '8' fits no file\n"
    run("metadata", "import", table, "--key", "title", status=1)
    run("metadata", "remove", "id")
    assert json.loads(run("metadata", "columns", "--json")) == {"column": "title", "files": 1}
    assert f"{photos / '7.png'},[red],Irises," in run("metadata", "export")


def test_one_row_covers_the_views_of_an_object(library, photos, load):
    titles = {
        "MS-005_recto.png": "Psalter",
        "MS-005_verso.png": "Psalter",
        "MS-005 detail.png": "Psalter",
        "MS-005_binding.png": "Binding",
        "MS-005_2_recto.png": "Leaf",
        "MS-0051.png": None,
        "MS-005-1.png": None,
        "MS-006.png": "Hours",
        "MS-006-back.png": "Hours",
        "rose.png": "Rose",
        "rose_garden.png": None,
        "x/9_a.png": None,
        "y/9_a.png": None,
        "x/8_b.png": "Eight",
        "y/8_b.png": None,
    }
    for seed, name in enumerate(titles):
        write(photos / name, seed)
    library.index([photos])
    rows = "ms-005,Psalter MS-005_binding,Binding MS-005_2,Leaf MS-006,Hours rose,Rose x/8,Eight"
    report = load("\n".join(["file,title", *rows.split(), "9,Nine", "MS-00,None"]))
    hits = library.search(where='title != ""', limit=None)
    assert {hit.path: hit.columns["title"] for hit in hits} == {
        photos / name: title for name, title in titles.items() if title
    }
    assert {line: len(paths) for line, paths in report.views.items()} == {2: 3, 5: 2}
    assert list(report.matched) == [2, 3, 4, 5, 6, 7]
    assert [row.key for row in report.ambiguous + report.unmatched] == ["9", "MS-00"]
    assert [row.rivals for row in load("file,n\nMS-005,1\nMS-005,2").ambiguous] == [(3,), (2,)]


def test_a_numeric_test_counts_the_cells_that_it_could_not_read(indexed, library, load, photos):
    rows = "7,1500,a|007,ca. 1540,b|x/a,ca. 1540,c|y/a,30 June 1510,d|v.2,,e|pair.png,unknown,f"
    load("\n".join(["file,year,code", *rows.split("|")]))
    notice = (
        "In the column 'year', 3 cells could not be read as a number, "
        "such as 'ca. 1540' and 'unknown'."
    )
    assert len(library.search(where="year < 1600")) == 2
    for where in ("year < 1600", "not year = 1500", "code = a or (year > 1400 and year < 1600)"):
        assert library.search(where=where).notice == notice
    assert library.search(like=photos / "7.png", words="7", where="year < 1600").notice == notice
    for where in ("year ~ 1540", 'year = "1500"', "code = 5"):
        assert library.search(where=where).notice is None

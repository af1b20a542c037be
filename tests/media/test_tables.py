from datetime import datetime

import openpyxl
import pytest

from lookalike import LookalikeError
from lookalike.tables.tables import read_table

CLEAN = 'id,title\n007,"Café, night"\n008,Irises\n'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\nid;title\n007;Café, night\n008;Irises",
        "id\ttitle\t\n007\tCafé, night\t\n\t\t\n008\tIrises\t",
        'ID,\nMade, by us\n\n, id , title\n, ="007", "Café, night"\n, id , title\n,008 ,Irises',
    ],
)
def test_as_people_save_them(tmp_path, text):
    (path := tmp_path / "table.csv").write_bytes(text.encode())
    table = read_table(path, "Id")
    assert table.header == ["id", "title"]
    assert [cells for _, cells in table.rows] == [["007", "Café, night"], ["008", "Irises"]]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("t.csv", CLEAN.encode("cp1252"), "--encoding"),
        ("t.csv", b"name;title\na;b", "seem to be: name, title"),
        ("t.csv", b"", "empty"),
        ("t.csv", b"id,a,A\n1,2,3", "'a' twice"),
        ("t.csv", b"id,a\n1,2\n2,b, c", "Line 3 .* more cells"),
        ("t.csv", b'id,a\n1,"open\n2,b', "Line 2 .* double quotes"),
        ("t.xlsx", b"id,a", "not an XLSX"),
        ("t.xls", b"", "Save it as"),
    ],
)
def test_refusals_name_the_cause(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(LookalikeError, match=message):
        read_table(tmp_path / name, "id")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(tmp_path, encoding):
    (path := tmp_path / "table.csv").write_text(CLEAN, encoding)
    assert read_table(path, "id", encoding=encoding).rows[0] == (2, ["007", "Café, night"])


def test_a_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "table.xlsx"
    book.active.append(["Read me"])
    sheet = book.create_sheet("Works")
    sheet.append(["id", "artist", "value"])
    shown = [
        (7, "00000", "00007"),
        (12345, '"INV-"00\\-00', "INV-123-45"),
        (1950.0, "General", "1950"),
        (0.1 + 0.2, "0.00", "0.3"),
        (0.15, "0%", "15%"),
        (datetime(2021, 6, 30), "dd/mm/yy", "2021-06-30"),
    ]
    for line, (value, form, _) in enumerate(shown, 2):
        sheet.append([line, "Monet", value])
        sheet.cell(line, 3).number_format = form
    sheet.merge_cells("B2:B7")
    book.save(path)
    expected = [(n, [str(n), "Monet", text]) for n, (*_, text) in enumerate(shown, 2)]
    assert read_table(path, "id").rows == expected

    book.create_sheet("More").append(["id", "price"])
    book.save(path)
    with pytest.raises(LookalikeError, match="Works, More"):
        read_table(path, "id")
    book["More"].append([1, "=1+1"])
    book.save(path)
    assert read_table(path, "id", "works").rows == expected
    with pytest.raises(LookalikeError, match=r"B2 .* no stored result"):
        read_table(path, "id", "More")

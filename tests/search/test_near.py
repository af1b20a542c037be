"""The `near` filter by name."""

import pytest
from typer.testing import CliRunner

from lookalike import UsageError
from lookalike.cli import app
from lookalike.media.metadata import gazetteer
from lookalike.media.metadata.gazetteer import search_key
from lookalike.search.filters.place_names import areas_named
from tests.conftest import InProcess
from tests.pictures import names, write

POSITIONS = {
    "colosseum": (41.89, 12.492),
    "tivoli": (41.963, 12.796),
    "milan": (45.464, 9.19),
    "dom": (50.941, 6.958),
    "munich": (48.137, 11.575),
    "texas": (33.661, -95.556),
    "broadway": (40.758, -73.9855),
    "buffalo": (42.886, -78.878),
    "cam": (52.205, 0.119),
    "harvard": (42.374, -71.117),
    "nowhere": None,
}

WRITTEN = {"postcard": ("Venezia", "Italia"), "family": ("Grandma's cottage", "")}
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"
photoshop:City="{}" photoshop:Country="{}"/></rdf:RDF></x:xmpmeta>"""


@pytest.fixture(scope="module")
def travels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("travels")
    for seed, (name, position) in enumerate(POSITIONS.items()):
        write(folder / "photos" / f"{name}.jpg", seed, place=position)
    for seed, (name, written) in enumerate(WRITTEN.items(), 50):
        path = write(folder / "photos" / f"{name}.jpg", seed)
        path.with_suffix(".xmp").write_text(XMP.format(*written), "utf-8")
    with InProcess(folder / "library") as library:
        library.index([folder / "photos"], ["color"])
        yield library


@pytest.mark.parametrize(
    ("near", "expected"),
    [
        ("Rome", "colosseum"),
        (" roma, IT ", "colosseum"),
        ("Rome, 50", "colosseum tivoli"),
        ("Rome, Italy, 50 km", "colosseum tivoli"),
        ("Italy", "colosseum tivoli milan postcard"),
        ("Venice", "postcard"),
        ("Venice, 5", "postcard"),
        ("grandma's cottage", "family"),
        ("Mailand", "milan"),
        ("Köln", "dom"),
        ("koln", "dom"),
        ("Cologne", "dom"),
        ("Bavaria", "munich"),
        ("Deutschland", "dom munich"),
        ("Monaco", ""),
        ("Paris", "texas"),
        ("Paris, TX", "texas"),
        ("Paris, France", ""),
        ("New York", "broadway"),
        ("USA", "texas broadway buffalo harvard"),
        ("Cambridge", "cam"),
        ("Cambridge, Massachusetts", "harvard"),
        ("41.9,12.5,5", "colosseum"),
    ],
)
def test_names(travels, near, expected):
    assert set(names(travels.search(near=near))) == {f"{name}.jpg" for name in expected.split()}


def test_the_choice_among_namesakes_is_told(travels):
    assert "Paris, Texas, United States" in travels.search(near="Paris").notice
    assert "also files in Cambridge, Massachusetts" in travels.search(near="Cambridge").notice
    assert travels.search(near="Rome").notice == "Left out 1 file with no place."
    assert travels.browse(near="Paris").notice == travels.search(near="Paris").notice


@pytest.mark.parametrize(
    ("near", "message"),
    [
        ("Muinch", "Did you mean.*'Munich, Bavaria, Germany'"),
        ("Rome, Texas", "Did you mean 'Rome, Lazio, Italy'"),
        ("Qqqqxz", "There is no place 'Qqqqxz'. Name a town"),
        ("Italy, 50", "not a town"),
        ("Rome, -5", "0 km or more"),
        ("", "A place is a name"),
    ],
)
def test_errors(travels, near, message):
    with pytest.raises(UsageError, match=message):
        travels.search(near=near)


@pytest.mark.parametrize(
    ("area", "written", "is_inside"),
    [
        ("Rome", "Trastevere/Roma/Italia", True),
        ("Rome", "Rome", True),
        ("Rome", "Rome/Georgia/USA", False),
        ("Italy", "Roma/Italien", True),
        ("Springfield, Illinois", "Springfield/Missouri/USA", False),
        ("New York", "Buffalo/New York/USA", False),
        ("New York", "New York/USA", True),
        ("Georgia", "Atlanta/Georgia/USA", False),
        ("Georgia, USA", "Atlanta/Georgia/USA", True),
        ("Georgia, USA", "Tbilisi/Georgia", False),
    ],
)
def test_written_names_tell_namesakes_apart(area, written, is_inside):
    found = next(each for each in areas_named(area) if area != "Georgia" or not each.region)
    assert found.is_called([*map(search_key, written.split("/"))]) == is_inside


def test_the_command_line(travels):
    result = CliRunner().invoke(app, ["search", "--near", "Paris", "--library", str(travels.path)])
    assert result.stdout.strip().endswith("texas.jpg") and "Texas" in result.stderr


def test_a_search_without_a_name_does_not_load_the_gazetteer(travels, monkeypatch):
    monkeypatch.delattr(gazetteer, "load")
    assert names(travels.search(words="milan", near=(45.5, 9.2, 10))) == ["milan.jpg"]

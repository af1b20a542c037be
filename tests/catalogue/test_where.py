import pytest
from PIL.ExifTags import Base

from lookalike import UsageError
from lookalike.search.filters.dates import readings
from lookalike.search.filters.numerals import numbers
from lookalike.search.filters.where import condition
from tests.catalogue.looking import passing, worded
from tests.conftest import InProcess
from tests.media.samples import exif_block
from tests.pictures import picture

TABLE = """path,year,artist,code,Size (cm),acquired,sold,width
a,1888,Van Gogh,007,"92,5",2021-06-30,01/02/2020,3
b,1950,O\u2019Keeffe,7,100,2021-07-01,,
c,999,ÉMILE,7.0,"1.200,5",,,
d,c. 1960,,,,,,
"""
SETTINGS = {
    "a": {Base.ExposureTime: 0.016667, Base.FNumber: 2.8, Base.Flash: 0x19},
    "b": {Base.ExposureTime: 1 / 250, Base.FNumber: 8.0, Base.Flash: 0x10, Base.FocalLength: 50.0},
    "c": {Base.ISOSpeedRatings: 400, Base.DateTimeOriginal: "2019:07:24 11:25:40"},
    "d": {},
}


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gallery")
    for seed, (name, settings) in enumerate(SETTINGS.items()):
        picture(seed).save(folder / f"{name}.jpg", exif=exif_block({Base.Model: name}, settings))
    (folder / "table.csv").write_text(TABLE, "utf-8")
    with InProcess(tmp_path_factory.mktemp("library")) as library:
        library.index([folder], ["color"])
        library.import_metadata(folder / "table.csv", "path")
        yield library


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("year >= 1000", "ab"),
        ("not year < 1950", "bd"),
        ("year != 1950", "acd"),
        ("year ~ 19", "bd"),
        ('YEAR<1950 AND artist = "van gogh"', "a"),
        ("artist = O'Keeffe or (artist = émile and not flash = yes)", "bc"),
        ('artist = ""', "d"),
        ('artist != ""', "abc"),
        ("code = 007", "a"),
        ("code = 7", "bc"),
        ('code = "7"', "b"),
        ('"Size (cm)" > 92.6', "bc"),
        ("acquired = 2021-06", "a"),
        ("acquired <= 2021", "ab"),
        ("sold > 2019", "a"),
        ("width = 3", "a"),
        ("file.width = 96", "abcd"),
        ("exposure < 1/60", "b"),
        ("exposure = 1/60s", "a"),
        ("aperture <= f/2.8", "a"),
        ("flash = no", "b"),
        ('flash = ""', "cd"),
        ("iso > 100 or focal length = 50mm", "bc"),
        ("taken = 2019-07", "c"),
        ("camera = B or camera ~ c", "bc"),
        ("""artist = "x' OR 1=1 --" or camera ~ %""", ""),
    ],
)
def test_conditions(gallery, where, expected):
    assert passing(gallery, lambda db: condition(db, where)) == set(expected)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("painter = x", "columns are: year, artist.*exposure"),
        ("year", "not a comparison"),
        ("year >=", "not a comparison"),
        ("year > 1 year < 5", "AND or OR"),
        ("year > 1,000", "no comma"),
        ("exposure < short", "is a number"),
        ("flash = maybe", "yes or no"),
        ("sold > 2020-01", "2020-01-02 or 2020-02-01"),
        ("acquired > 30/06/2021", "as 2021-06-30"),
    ],
)
def test_mistakes(gallery, where, message):
    with pytest.raises(UsageError, match=message):
        passing(gallery, lambda db: condition(db, where))


def test_settings_are_words(gallery):
    assert worded(gallery, "flash f/2.8 1/60") == {"a.jpg"}
    assert worded(gallery, "50mm") == {"b.jpg"}
    assert worded(gallery, '"iso 400"') == {"c.jpg"}


@pytest.mark.parametrize(
    "column",
    [
        {
            "1,200": 1200,
            "$1,200.50": 1200.5,
            "(3)": -3,
            "4-": -4,
            "15%": 15,
            "\u22122": -2,
            "1e3": 1000,
        },
        {"1.200": 1200, "1,200": 1.2, "0,5": 0.5, "1\xa0200,5 €": 1200.5},
        {"1.200": 1.2, "3": 3},
    ],
)
def test_the_column_settles_its_separators(column):
    assert numbers([*column, "007", "nan", "1-2", "1/0"], "price") == column


@pytest.mark.parametrize(
    "column",
    [
        {"30/06/2021": "2021-06-30", "01.02.2021": "2021-02-01", "3-Mar-21": "2021-03-03"},
        {"6/30/21": "2021-06-30", "1/2/2021 2:05 PM": "2021-01-02 14:05"},
        {"2021/6/3": "2021-06-03", "June 3, 2021": "2021-06-03", "2021-06": "2021-06"},
        {"2021-06-30T14:00:05Z": "2021-06-30 14:00:05", "3 Oct 1888": "1888-10-03"},
    ],
)
def test_the_column_settles_its_dates(column):
    assert readings([*column, "1950", "1.2.3", "n/a"]) == {k: {v} for k, v in column.items()}


def test_an_unsettled_separator_is_not_guessed():
    with pytest.raises(UsageError, match="1,200"):
        numbers(["1,200", "3"], "price")

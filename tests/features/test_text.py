"""Reading print, and finding it. The lines are drawn here, so their words and places are known."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from lookalike import Box, Line, ModelError
from lookalike.features.text import Text, may_have_text
from lookalike.indexes.lines import Page, decode, encode
from lookalike.media.picture import Picture
from lookalike.models import ocr
from tests.conftest import InProcess
from tests.pictures import picture, write
from tests.videos import write_video

LINES = ["Hardware Supplies", "Copper nails 4172", "Thank you"]


def page(lines, size=(320, 192), top=20, font=26):
    image = Image.new("RGB", size, "white")
    for row, line in enumerate(lines):
        place = 20, top + 2 * font * row
        ImageDraw.Draw(image).text(place, line, "black", ImageFont.load_default(font))
    return image


def read(*images):
    values = Text().extract([Picture(image, image.size) for image in images], 1)
    return [decode(value.tobytes()).lines for value in values]


def ink(image):
    return image.convert("L").point(lambda level: level < 128).getbbox()


def surrounds(box, bounds, slack):
    corners = np.array([box.x, box.y, box.x + box.width, box.y + box.height])
    margins = (corners - bounds) * (-1, -1, 1, 1)
    return ((margins > -3) & (margins < slack)).all()


@pytest.fixture
def recognised(monkeypatch):
    """A list that grows with each line that is put to the recogniser."""
    calls, original = [], ocr.Recogniser.read
    monkeypatch.setattr(ocr.Recogniser, "read", lambda *a: calls.append(1) or original(*a))
    return calls


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, 8])
def test_a_page_is_read_in_order_whichever_way_it_lies(degrees):
    def turned(image):
        return image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")

    [lines] = read(turned(page(LINES)))
    assert [line.text for line in lines] == LINES
    assert surrounds(lines[0].box, ink(turned(page(LINES[:1]))), 20)


def test_a_line_on_the_seam_of_a_long_screenshot_is_read_once():
    [lines] = read(page(LINES[:2], (288, 1792), top=ocr.PIECE - 15))
    assert [line.text for line in lines] == LINES[:2]


def test_a_long_screenshot_is_broad_enough_at_a_glance():
    whole = page(LINES, (720, 5000), top=4600)
    seen = whole.resize([round(n * Text.resolution.scale(whole.size)) for n in whole.size])
    assert may_have_text(Picture(seen, whole.size), 1)


def test_a_line_that_stays_is_read_once(recognised):
    frames = read(page(LINES[:2]), page(LINES[:2]), page([LINES[0], "Copper nails 4772"]))
    assert [lines[1].text for lines in frames] == [LINES[1], LINES[1], "Copper nails 4772"]
    assert len(recognised) == 3


def test_nothing_is_recognised_in_photos_or_under_a_text_layer(recognised):
    assert read(picture(1), picture(2, (320, 240))) == [[], []]
    image, layer = page(LINES), [Line("Its own", Box(1, 2, 30, 4))]
    [value] = Text().extract([Picture(image, image.size, lines=layer)])
    assert decode(value.tobytes()) == Page(layer, recognised=False)
    assert not recognised


def test_the_embedding_spares_the_detector_a_page(real, monkeypatch):
    sheet = Picture(image := page(LINES), image.size)
    [sheet.computed[real]] = real.encode_images([image])
    monkeypatch.delattr(ocr, "text_map")
    assert may_have_text(sheet)


def test_another_model_has_its_own_recipe_and_a_bad_one_is_named(tmp_path):
    assert Text(str(ocr._packaged(ocr.RECOGNISER))).recipe != Text().recipe
    (tmp_path / "junk.onnx").write_text("junk")
    for model in (tmp_path / "junk.onnx", tmp_path / "none.onnx", ocr._packaged(ocr.DETECTOR)):
        with pytest.raises(ModelError, match=model.name):
            _ = Text(str(model)).recipe


def test_small_print_on_a_page_of_a_file_is_found_with_its_box(library, photos):
    size = 1600, 400
    first = page([LINES[0]], size, font=18)
    second = page([LINES[1]], size, font=18)
    first.save(photos / "scan.tif", save_all=True, append_images=[second])
    library.index([photos], ["text(everywhere=on)"])
    [hit] = library.search(words="nail 4172")
    assert (hit.page, hit.text, hit.good) == (2, LINES[1], True)
    assert surrounds(hit.box, ink(second), 15)
    assert library.text(hit) == [Line(hit.text, hit.box)]


def test_a_slide_in_a_video_is_one_hit(library, photos):
    write_video(photos / "talk.mp4", [picture(1, (320, 192))] * 24 + [page(LINES)] * 48)
    library.index([photos], ["text"])
    [hit] = library.search(words="copper")
    assert (hit.start, hit.text) == (pytest.approx(1, abs=0.1), LINES[1])


PLANTED = {
    "exact": ["Acme", "Hardware store"],
    "joined": ["Acme", "HARDWARESTORE"],
    "split": ["Acme", "Hard ware"],
    "misread": ["Acme", "Hardvvare", "H4rdware", "Invoice 0012345"],
    "other": ["Software card", "Handmade"],
    "layer": ["Hardwire"],
    "prose": ["During the other contract", "TOTALAMOUNT 654321", "C0PPER ket tle", "the light"],
}


@pytest.fixture
def planted(library, photos, monkeypatch):
    """A library whose pictures are known by their widths, and have the PLANTED lines."""
    names = dict(enumerate(PLANTED, 60))

    def extract(self, pictures, threads=0):
        def of(name):
            lines = [Line(text, Box(0, row, 9, 1)) for row, text in enumerate(PLANTED[name])]
            return encode(Page(lines, recognised=name != "layer"))

        return [of(names.get(each.size[0], "other")) for each in pictures]

    monkeypatch.setattr(Text, "extract", extract)
    for width, name in names.items():
        write(photos / f"{name}.png", width, (width, 40))
    library.index([photos], ["color", "text"])
    return library


def found(library, *text, **options):
    return [(hit.path.stem, hit.good) for hit in library.search(*text, **options)]


def test_exact_matches_come_first_and_approximate_ones_are_good_only_without_them(planted):
    first, *spaced, last = found(planted, words="hardware")
    assert (first, last) == (("exact", True), ("misread", False))
    assert set(spaced) == {("joined", False), ("split", False)}
    [hit] = planted.search(words="acme 0O12345")
    assert (hit.path.stem, hit.good) == ("misread", True)
    assert planted.search(words="0012845")[0].text == "Invoice 0012345"
    assert found(planted, words="car") == found(planted, words='"0012845"') == []


def test_a_match_that_may_be_another_word_is_weak(planted):
    for words in ("ring", "heli", "mother", "contact", "654329", "kettle ring"):
        assert found(planted, words=words) == [("prose", False)], words
    for words in ("amount", "copper", "kettle", "copper 654321"):
        assert found(planted, words=words) == [("prose", True)], words


def test_print_answers_plain_text_and_narrows_an_example(planted, photos):
    hit = planted.search("the invoices")[0]
    assert (hit.path.stem, hit.good, hit.text) == ("misread", True, "Invoice 0012345")
    [hit] = planted.search(like=[photos / "other.png"], words="hardware")
    assert (hit.path.stem, hit.text, hit.box) == ("exact", "Hardware store", Box(0, 1, 9, 1))


def test_the_weight_of_text_is_that_of_the_description(planted, photos):
    like = [photos / "other.png"]
    assert planted.search(like=like, weights={"text": 2}) == planted.search(like=like)


def test_print_is_merged_checked_and_forgotten(planted, photos, tmp_path):
    with InProcess(tmp_path / "second") as second:
        second.merge([planted.path])
        assert second.check().problems == []
        assert set(found(second, words="hardware")) == set(found(planted, words="hardware"))
        second.forget(photos)
        assert found(second, words="hardware") == []
    held = b"".join(f.read_bytes() for f in (tmp_path / "second").rglob("*") if f.is_file())
    assert b"hardware" not in held.lower()

import io
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import pytest
from PIL import ImageOps

from lookalike.errors import UnreadableError
from lookalike.media import limits
from lookalike.media.image.stills import open_page, open_still
from lookalike.media.metadata.sidecars import are_companions, related_names
from lookalike.media.picture import Resolution
from tests.media.samples import difference, encode, metadata, pictures, scene
from tests.pdfs import LOCKED, Page, pdf, text

SMALL, FULL = Resolution(long=96), Resolution(long=10_000)


def read(page):
    (picture,) = pictures(pdf(page), SMALL)
    return picture.lines and [line.text for line in picture.lines]


def test_each_page_is_a_picture():
    scans = [scene(), scene().rotate(180)]
    found = pictures(pdf(*(Page(image=scan, size=(432, 288)) for scan in scans)), SMALL)
    assert [(p.page, p.size) for p in found] == [(1, (1800, 1200)), (2, (1800, 1200))]
    assert all(difference(p.image, scan) < 1 for p, scan in zip(found, scans, strict=True))
    assert [p.page for p in pictures(pdf(Page()), SMALL)] == [None]


@pytest.mark.parametrize("crop", ["", "/CropBox [20 120 250 420]"])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_line_is_boxed_where_its_ink_is(degrees, crop):
    (picture,) = pictures(pdf(Page(text("Claw hammer"), extra=f"/Rotate {degrees} {crop}")), FULL)
    ((words, (x, y, width, height)),) = picture.lines
    assert words == "Claw hammer" and (width > height) == (degrees in (0, 180))
    ink = ImageOps.invert(picture.image).getbbox()
    np.testing.assert_allclose((x, y, x + width, y + height), ink, atol=6)


@pytest.mark.parametrize(
    ("page", "lines"),
    [
        (Page(text("One") + text("Two", y=300)), ["One", "Two"]),
        (Page(text("A ham-") + text("mer and nails", y=340)), ["A hammer", "and nails"]),
        (Page(text("Here") + text("Beyond the edge", y=900)), ["Here"]),
        (Page(text("Read before", hidden=True), scene()), ["Read before"]),
        (Page(image=scene()), None),
        (Page(text("Page 7 of 12"), scene()), None),
        (Page(text("7")), None),
        (Page(text("abcde", font="Secret") + text("Title", y=100)), None),
    ],
)
def test_a_text_layer_is_used_if_it_is_the_text_of_the_page(page, lines):
    assert read(page) == lines


def test_a_full_page_of_text_over_a_picture_is_no_stamp():
    rows = "".join(text("words " * 8, y=y, points=8) for y in range(100, 200, 10))
    assert read(Page(rows, scene())) == [("words " * 8).strip()] * 10


def test_a_huge_page_is_drawn_no_larger_than_it_is_needed():
    with open_still(io.BytesIO(pdf(Page(text("Map"), size=(200_000, 100_000)))), "a") as still:
        assert still.size == (8192, 4096) and still.memory(SMALL) < 10**6
        assert next(still.pictures(SMALL)).image.size == (96, 48)


def test_the_images_on_a_page_count_towards_its_memory_and_limit():
    def claiming(side):
        data = pdf(Page(image=scene((10_000, 1))))
        return data.replace(b"/Width 10000 /Height 1 /", b"/Width %d/Height %d/" % (side, side))

    assert open_still(io.BytesIO(claiming(9000)), "a").memory(SMALL) > 3 * 9000**2
    with pytest.raises(UnreadableError, match="too many pixels"):
        pictures(claiming(20_000), SMALL)


@pytest.mark.parametrize(
    "data",
    [
        pdf(Page(), Page(size=(432, 288)), Page()),
        encode(scene((40, 60)), "TIFF", save_all=True, append_images=[scene(), scene()]),
    ],
    ids=["PDF", "TIFF"],
)
def test_one_page_is_read_alone(data):
    with open_page(io.BytesIO(data), "a", 2) as still:
        assert [(p.page, p.size) for p in still.pictures(SMALL)] == [(2, still.size)]
        assert still.page_count == 3 and still.size[0] > still.size[1]
    assert list(open_page(io.BytesIO(data), "a", 4).pictures(SMALL)) == []


def test_a_missing_page_keeps_the_pages_around_it():
    with open_still(io.BytesIO(pdf(None, Page(), None, Page())), "a") as still:
        assert [p.page for p in still.pictures(SMALL)] == [2, 4] and still.damaged


def test_a_file_without_its_end_is_damaged():
    data = pdf(Page())
    assert not open_still(io.BytesIO(data + bytes(3000)), "a").damaged
    assert open_still(io.BytesIO(data[:-8]), "a").damaged


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (pdf(Page(), trailer=LOCKED), "encrypted PDF, which needs a password"),
        (pdf(Page(), trailer=LOCKED.replace("Standard", "Other")), "encrypted PDF, of an unsup"),
        (pdf(Page())[:60], "damaged PDF"),
        (pdf(), "damaged PDF"),
        (pdf(None), "damaged PDF"),
        (b"<html>Not found</html>", "not a PDF"),
        (pdf(*[Page()] * 4), r"too many pages \(the limit is 3\)"),
    ],
    ids=range(7),
)
def test_a_refusal_has_its_cause(data, reason, monkeypatch):
    monkeypatch.setattr(limits, "PAGES", 3)
    with pytest.raises(UnreadableError, match=reason):
        pictures(data, SMALL, "a.pdf")


def test_no_script_runs_and_no_other_file_is_read(tmp_path):
    (tmp_path / "red").write_text("1 0 0 rg 0 0 288 432 re f")
    script = "/OpenAction << /S /JavaScript /JS (while (true) {}) >> /AcroForm << /Fields [] >>"
    linked = f"<< /F ({(tmp_path / 'red').as_posix()}) /Length 0".encode()
    data = pdf(Page(), catalog=script).replace(b"<<  /Length 0", linked)
    assert linked in data and np.min(pictures(data, SMALL)[0].image) == 255


def test_threads_may_read_at_once():
    documents = [pdf(*[Page(text(f"Letter {n}"), size=(200 + n, 432))] * 3) for n in range(24)]

    def seen(data):
        return [(p.image.tobytes(), p.lines) for p in pictures(data, SMALL)]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(seen, documents)) == list(map(seen, documents))


def test_metadata():
    info = "/Title (Herons) /Author (A society) /Keywords (bird; reed) "
    found = metadata(pdf(Page(), info=f"{info} /CreationDate (D:20190304050607Z)"))
    assert (found.caption, found.creator) == ("Herons", "A society")
    assert found.keywords == ("bird", "reed")
    assert found.taken == datetime(2019, 3, 4, 5, 6, 7) and found.stated_date is None


def test_a_pdf_belongs_with_a_picture_as_a_sidecar_does_and_has_its_own():
    names = ["a.jpg", "a.jpg.pdf", "b.nef", "b.pdf", "c.pdf", "c.xmp", "d.pdf"]
    assert set(related_names(names)) == {
        ("a.jpg.pdf", "a.jpg"),
        ("b.pdf", "b.nef"),
        ("c.xmp", "c.pdf"),
    }
    assert not are_companions("b.pdf", "b.nef")

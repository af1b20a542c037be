"""Stills of many pages are read in parts, and PDFs are spare only if identical."""

import shutil
from dataclasses import replace

import pytest

from lookalike.errors import UnreadableError
from lookalike.ingest import pipeline
from lookalike.ingest.workers import extract
from tests.ingest.test_merge import held
from tests.media.samples import encode
from tests.pdfs import LOCKED, Page, pdf
from tests.pictures import picture, poster, save
from tests.store.failures import OneThread

COLOR = ["color"]
EVERY_PAGE = list(range(1, 20))


@pytest.fixture(params=["pdf", "tif"])
def book(request, photos):
    scans = [picture(number) for number in EVERY_PAGE]
    path = photos / f"book.{request.param}"
    if request.param == "pdf":
        path.write_bytes(pdf(*(Page(image=scan, size=scan.size) for scan in scans)))
    else:
        path.write_bytes(encode(scans[0], "TIFF", save_all=True, append_images=scans[1:]))
    return path


def pages_found(library, book):
    return sorted(hit.page for hit in library.search(like=book, features=COLOR, limit=99))


def watch(patch, stop_at=None):
    """The numbers of the pages that are described from now on."""
    seen, describe = [], extract.describe

    def watched(pictures, features):
        if pictures[0].page == stop_at:
            raise MemoryError
        seen.append(pictures[0].page)
        return describe(pictures, features)

    patch.setattr(extract, "describe", watched)
    return seen


def stopped(library, book):
    with pytest.MonkeyPatch.context() as patch:
        watch(patch, stop_at=19)
        library.index([book.parent], COLOR)


def test_a_stopped_book_is_searchable_and_goes_on_where_it_was(tmp_path, book, monkeypatch):
    with OneThread(tmp_path / "whole") as whole, OneThread(tmp_path / "library") as library:
        assert whole.index([book.parent], COLOR, quick=True).added == 1
        assert whole.status().rough == 0
        stopped(library, book)
        done = pages_found(library, book)
        assert done == EVERY_PAGE[:16]
        seen = watch(monkeypatch)
        library.index([book.parent], COLOR)
        assert done + seen == pages_found(library, book) == EVERY_PAGE
        assert held(library) == held(whole)
        assert library.index([book.parent], COLOR).extracted == 0
        assert library.search(like=book, page=13, features=COLOR)[0].page == 13
        with pytest.raises(UnreadableError, match="no page 20"):
            library.search(like=book, page=20, features=COLOR)


def test_a_merge_brings_the_parts_that_are_done(tmp_path, book, monkeypatch):
    with OneThread(tmp_path / "ours") as ours, OneThread(tmp_path / "theirs") as theirs:
        ours.index([book.parent], ["edges"])
        stopped(theirs, book)
        done, seen = pages_found(theirs, book), watch(monkeypatch)
        ours.merge(theirs.path)
        ours.index([book.parent], COLOR)
        assert done and done + seen == pages_found(ours, book) == EVERY_PAGE


def test_a_book_that_was_read_in_one_piece_takes_a_new_feature(tmp_path, book):
    with OneThread(tmp_path / "library") as library:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(extract, "PART_PAGES", 100)
            patch.setattr("lookalike.store.contents.PART_PAGES", 100)
            library.index([book.parent], ["edges"])
        library.index([book.parent], COLOR)
        assert pages_found(library, book) == EVERY_PAGE


def test_a_part_asks_for_the_memory_that_it_needs(tmp_path, book, monkeypatch):
    monkeypatch.setattr(pipeline, "USUAL_MEMORY", 1000)
    with OneThread(tmp_path / "library") as library:
        library.index([book.parent], COLOR)
        assert pages_found(library, book) == EVERY_PAGE


def test_bad_files_and_pages_are_listed(library, photos):
    page = Page(image=picture(1))
    (photos / "locked.pdf").write_bytes(pdf(page, trailer=LOCKED))
    (photos / "torn.pdf").write_bytes(pdf(*[page] * 8, *[None] * 8, page))
    report = library.index([photos], COLOR)
    assert "needs a password" in str(report.skipped) and "torn.pdf" in str(report.damaged)
    assert pages_found(library, photos / "torn.pdf") == [*range(1, 9), 17]


def test_a_pdf_is_spare_only_if_identical_and_stands_in_for_no_picture(library, photos):
    page = Page(image=poster(1, (640, 480)), size=(320, 240))
    (photos / "a.pdf").write_bytes(pdf(page))
    (photos / "signed.pdf").write_bytes(pdf(replace(page, extra="/Signed true")))
    shutil.copy(photos / "a.pdf", photos / "b.pdf")
    page.image.resize((320, 240)).save(photos / "small.jpg", quality=60)
    library.index([photos], ["fingerprint", "keypoints"])
    assert [len(group.members) for group in library.duplicates()] == [4]
    assert [path.name for path in library.extras()] in (["a.pdf"], ["b.pdf"])


def test_a_pdf_beside_a_photo_holds_it_back(library, photos):
    for name in ("a", "b"):
        save(poster(1), photos / f"{name}.jpg")
        (photos / f"{name}.pdf").write_bytes(pdf(Page(image=picture(ord(name)))))
    library.index([photos], COLOR)
    assert library.duplicates() and library.extras() == []

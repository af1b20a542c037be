"""How the page shows the reading of a text, and the verdict on its hits."""

import pytest
from playwright.sync_api import expect

from tests.conftest import InProcess
from tests.labelled import script_scores, write_files
from tests.web.browsing import press, search, shown, start_page, visit


@pytest.fixture(scope="module")
def server(tmp_path_factory, serve, model_folder):
    home = tmp_path_factory.mktemp("labelled")
    write_files(home / "photos")
    with pytest.MonkeyPatch.context() as patch, InProcess(home / "library") as library:
        patch.setenv("LOOKALIKE_MODEL", str(model_folder))
        patch.setenv("LOOKALIKE_CACHE", str(model_folder.parent / "cache"))
        library.index(home / "photos", ["semantic"])
        yield serve(library, on_threads=True)


@pytest.fixture
def page(tab, server, tiny_model, monkeypatch):
    script_scores(monkeypatch)
    yield from start_page(tab, server)


def test_readings_are_chips_that_can_be_undone(page):
    readings = page.get_by_role("list", name="How the text was read").get_by_role("listitem")
    search(page, "elephant in Sydney July 2019")
    expect(readings).to_have_text(["Place: Sydney, Australia", "Date: July 2019"])
    expect(page.locator(".summary")).to_contain_text("with no date")
    assert shown(page) == ["s1.jpg", "s3.jpg"]

    press(page, "Don’t read “July 2019” as a date")  # noqa: RUF001
    expect(readings).to_have_text(["Place: Sydney, Australia"])
    assert sorted(shown(page)) == ["s1.jpg", "s2.jpg", "s3.jpg"]

    press(page, "Description only")
    expect(page.get_by_role("heading", name="No good match")).to_be_visible()
    expect(readings).to_have_count(0)
    press(page, "Remove Description only")
    expect(readings).to_have_count(1)

    search(page, "Rome 2021")
    expect(page.locator("main")).to_contain_text("No file passes the filters.")
    expect(readings).to_have_text(["Place: Rome, Italy", "Date: 2021"])
    assert "literal" not in page.url


def test_hits_in_between_are_just_shown(page):
    visit(page, "search?text=faint+tower")
    expect(page.locator(".summary h1")).to_have_text("Closest matches")
    assert shown(page)[0] == "p1.jpg"

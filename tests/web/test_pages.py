"""The pages of a document and their text, over HTTP and in Chromium."""

import pytest
from playwright.sync_api import expect

from lookalike import highlight
from tests.conftest import InProcess
from tests.pdfs import Page, pdf, text
from tests.web.browsing import press, start_page, tile, visit
from tests.web.serving import Client, ref

SHEETS = [
    ["The catalogue"],
    ["Tools", "One claw Hammer, <b>18.50", "Nails"],
    ["Paint"],
    ["Two hammers"],
]


@pytest.fixture(scope="module")
def api(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    drawings = [
        "".join(text(s, y=360 - 40 * n, points=14) for n, s in enumerate(each)) for each in SHEETS
    ]
    (folder / "shop.pdf").write_bytes(pdf(*map(Page, drawings)))
    with InProcess(tmp_path_factory.mktemp("library")) as library:
        library.index([folder], ["color", "text"])
        with Client(serve(library, on_threads=True)) as client:
            yield client


@pytest.fixture
def page(tab, api):
    yield from start_page(tab, api.server)


@pytest.mark.parametrize(
    ("line", "words", "found"),
    [
        ("Un CAFÉ, deux cafés", "cafe", ["CAFÉ", "cafés"]),
        ("The saw of the shop", "the shop", ["shop"]),
        ("A saw, sawdust and a jigsaw", "saw", ["saw"]),
        ("Total 18.50 of 118.50", "18.50", ["18.50"]),
        ("One claw hammer, one claw", '"claw hammer"', ["claw hammer"]),
        ("京都と東京の地図", "東京", ["東京"]),
        ("Привет 😀 мир", "МИР", ["мир"]),
        ("Nothing", "?", []),
        ("", "saw", []),
    ],
)
def test_highlights(line, words, found):
    pieces = highlight(line, words)
    assert "".join(piece for piece, _ in pieces) == line
    assert [piece for piece, is_found in pieces if is_found] == found


def test_the_text_of_a_hit(api):
    [hit] = api.ask("search", words="claw")["hits"]
    lines = api.ask("text", hit=ref(hit), words="claw")
    assert hit["page"] == 2 and [line["text"] for line in lines] == SHEETS[1]
    assert lines[1]["box"] == hit["box"]
    assert [piece["found"] for piece in lines[1]["pieces"]] == [False, True, False]


def test_the_viewer_turns_pages_lights_words_and_copies_text(page, api):
    visit(page, "search?words=hammer")
    tile(page, "shop.pdf").locator(".open").click()
    number, lines = page.get_by_role("spinbutton", name="Page"), page.locator(".lines p")
    expect(page.locator(".sheets button")).to_have_text(["1", "2", "3", "4"])
    expect(page.locator(".sheets .found")).to_have_text(["2", "4"])

    press(page, "Page 2")
    expect(lines).to_have_text(SHEETS[1])
    expect(page.locator(".lines mark")).to_have_text(["Hammer"])
    light, frame = (page.locator(each).bounding_box() for each in (".lights rect", ".frame"))
    assert (
        light["y"] < frame["y"] + frame["height"] * (432 - 324) / 432 < light["y"] + light["height"]
    )
    page.keyboard.press("c")
    expect(page.locator(".toast")).to_have_text("Copied 3 lines.")
    assert page.evaluate("navigator.clipboard.readText()").splitlines() == SHEETS[1]

    page.keyboard.press("PageDown")
    expect(lines).to_have_text(SHEETS[2])
    expect(number).to_have_value("3")
    expect(page.locator(".lights rect, .viewer .outline, .reason")).to_have_count(0)
    number.fill("99")
    number.press("Enter")
    expect(page.locator(".sheets [aria-current]")).to_have_text("4")
    expect(page.get_by_role("button", name="Next page")).to_be_disabled()
    press(page, "Previous page")
    expect(lines).to_have_text(SHEETS[2])
    press(page, "Similar")
    [paint] = api.ask("search", words="paint")["hits"]
    page.wait_for_url(f"**like={paint['file']}.{paint['item']}")

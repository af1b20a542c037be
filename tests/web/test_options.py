"""Every filter and search option means the same in Python, the terminal, HTTP and the page."""

from urllib.parse import urlencode

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from typer.testing import CliRunner

from lookalike import Filters, Hits, Library, SearchOptions
from lookalike.cli import app
from lookalike.options import declared
from tests.conftest import InProcess
from tests.pictures import poster, save
from tests.web.browsing import press, settle, shown, start_page, visit
from tests.web.serving import Client, problem, ref

FILTERS = declared(Filters)
OPTIONS = {name: option for name, option in declared(SearchOptions).items() if option.served}


@pytest.fixture(scope="module")
def server(tmp_path_factory, serve):
    home = tmp_path_factory.mktemp("options")
    save(poster(1, (200, 150)), home / "photos" / "large.png")
    save(poster(2, (64, 48)), home / "photos" / "small.png")
    red, blue = (Image.new("RGB", (64, 48), colour) for colour in ("red", "blue"))
    red.save(home / "photos" / "pages.tif", save_all=True, append_images=[blue])
    with InProcess(home / "library") as library:
        library.index(home / "photos", ["color"])
        library.import_vectors("dinov2", np.eye(2), ["large.png", "small.png"])
        yield serve(library, on_threads=True)


@pytest.fixture
def api(server):
    with Client(server) as client:
        yield client


@pytest.fixture
def page(tab, server):
    yield from start_page(tab, server)


@pytest.fixture
def searches(monkeypatch):
    """The declared arguments of each call to `Library.search`, which finds nothing."""
    calls = []

    def search(self, text, **given):
        calls.append({name: given[name] for name in given.keys() & {*FILTERS, *OPTIONS}})
        return Hits()

    monkeypatch.setattr(Library, "search", search)
    # An empty page then browses with the filters, whose examples name tags that don't exist.
    browse = Library.browse
    monkeypatch.setattr(Library, "browse", lambda self, *paging, **_: browse(self, *paging))
    return calls


def test_each_interface_passes_on_every_option(api, page, server, searches):
    library = server.context.library
    [folder] = library.folders()
    texts = {name: option.example for name, option in (FILTERS | OPTIONS).items()}
    texts["folder"] = str(folder)
    expected = {name: (FILTERS | OPTIONS)[name].parse(text) for name, text in texts.items()}

    flags = [
        f"{option.flag or '--' + name.replace('_', '-')}"
        + ("" if option.json_type is bool else f"={texts[name]}")
        for name, option in (FILTERS | OPTIONS).items()
    ]
    result = CliRunner().invoke(app, ["search", *flags, f"--library={library.path}"])
    assert result.exit_code == 0, result.output
    assert searches.pop() == expected | {"folder": [str(folder)]}

    expected["folder"] = folder
    for values in (texts, expected | {"folder": str(folder)}):  # as text, and as JSON
        filters = {name: values[name] for name in FILTERS}
        api.ask("search", **{name: values[name] for name in OPTIONS}, filters=filters)
        assert searches.pop() == expected

    example = "{file}.{item}".format(**api.named("large.png"))
    address = {"like": example} | {n: texts[n] for n in OPTIONS if OPTIONS[n].of_example}
    address |= texts | {"at": expected["at"], "w.color": 2}
    visit(page, f"search?{urlencode(address)}")
    assert searches.pop() == expected


def test_the_description_of_the_api_has_every_option(api):
    schemas = api.read("openapi.json")["components"]["schemas"]
    assert list(schemas["Filters"]["properties"]) == list(FILTERS)
    assert schemas["Search"]["properties"].keys() >= OPTIONS.keys()


def test_the_panels_have_a_control_for_each(page):
    press(page, "Ranking")
    for name in ("features", "fusion", "within", "index"):
        expect(page.locator(f"dialog [name={name}]")).to_be_visible()
    press(page, "Done")
    press(page, "Filters")
    for name in FILTERS:
        expect(page.locator(f"dialog [name={name}]")).to_be_visible()
    page.get_by_label("Least size").fill("100")
    press(page, "Apply")
    expect(page.locator(".chip")).to_have_text("Least size: 100")
    assert shown(page) == ["large.png"]


def test_a_page_of_an_example_is_chosen_on_its_chip(api, page, server, searches):
    visit(page, "search?like={file}.{item}".format(**api.named("pages.tif")))
    page.locator(".chip button").first.click()
    page.get_by_label("Page", exact=True).fill("2")
    page.keyboard.press("Enter")
    page.wait_for_url("**&page=2")
    settle(page)
    assert searches[-1] == {"page": 2, "weights": {}}


def test_http_takes_a_moment_as_source_timecode(api, searches):
    api.ask("search", like=[ref(api.named("large.png"))], at="14:32:15:00")
    assert searches.pop() == {"at": "14:32:15:00"}


def test_http_takes_any_name_of_a_feature_but_no_settings(api):
    like = [ref(api.named("large.png"))]
    assert api.ask("search", like=like, features=["dinov2"])["hits"]
    for features in (["color(bins=4)"], "color(bins=4)"):
        refused = api.post("/api/search", json={"like": like, "features": features})
        assert problem(refused)[1] == "usage"


@pytest.mark.parametrize(
    "body", [{"filters": {"near": "1,2"}}, {"box": "nan,0,1,1"}, {"page": 10**30}, {"at": -1}]
)
def test_http_refuses_nonsense(api, body):
    body = body | {"like": [ref(api.named("large.png"))]}
    assert problem(api.post("/api/search", json=body))[1] == "usage"

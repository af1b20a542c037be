import base64
import gzip
import io

import numpy as np
import pytest
from PIL import Image

from lookalike.errors import UnreadableError
from lookalike.media.image.stills import open_still
from lookalike.media.picture import Resolution
from tests.media.samples import encode, pictures

RED = encode(Image.new("RGB", (8, 8), "red"), "PNG")
WHOLE = 'width="100" height="100"'


def svg(body, size=WHOLE, prolog=""):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"{prolog}<svg {spaces} {size}>{body}</svg>".encode()


def data_url(kind, data):
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def drawn(data):
    return pictures(data, Resolution(long=64), "a.svg")[0]


@pytest.mark.parametrize(
    "size",
    [
        'width="20" height="10"',
        'viewBox="0 0 20 10"',
        'width="4cm" height="20mm" viewBox="0,0,20,10"',
        'width="100%" height="100%" viewBox="0 0 20 10"',
    ],
)
def test_a_drawing_is_rendered_at_the_size_asked_for(size):
    data = svg('<rect width="10" height="10" fill="blue"/>', size)
    for picture in (drawn(data), drawn(gzip.compress(data))):
        assert (picture.size, picture.image.size) == ((1024, 512), (64, 32))
        assert [picture.image.getpixel((x, 30)) for x in (31, 32)] == [(0, 0, 255), (255, 255, 255)]


def test_its_own_links_entities_pictures_and_text_are_drawn():
    square = f'<rect id="a" {WHOLE} fill="red"/>'
    for data in (
        svg(f'<defs>{square}</defs><use xlink:href="#a"/>'),
        svg(f'<rect {WHOLE} fill="&c;"/>', prolog='<!DOCTYPE svg [<!ENTITY c "red">]>'),
        svg(f'<image {WHOLE} href="{data_url("png", RED)}"/>'),
        svg(f'<image {WHOLE} href="{data_url("svg+xml", svg(square))}"/>'),
        svg('<text y="90" font-size="120" font-family="Unheard Of" fill="red">█</text>'),
        svg(square, size=""),
    ):
        assert drawn(data).image.getpixel((24, 32)) == (255, 0, 0)


def test_no_other_file_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    picture, drawing, sheet = (tmp_path / name for name in ("red.png", "red.svg", "red.css"))
    for path in (picture, tmp_path / "#red"):
        path.write_bytes(RED)
    drawing.write_bytes(svg(f'<rect id="a" {WHOLE} fill="red"/>'))
    sheet.write_text("rect { fill: red !important }")
    blank = f'<rect {WHOLE} fill="white"/>'
    inner = data_url("svg+xml", svg(f'<image {WHOLE} href="{picture}"/>'))
    links = picture, picture.name, picture.as_uri(), drawing, "#red", inner
    bodies = [
        *(f'<image {WHOLE} {a}="{link}"/>' for link in links for a in ("href", "xlink:href")),
        f'<filter id="f"><feImage href="{picture}"/></filter><rect {WHOLE} filter="url(#f)"/>',
        f'<use href="{drawing}#a"/>',
        f'<image {WHOLE} style="href: {picture}"/>',
        f"<style>@import url({sheet});</style>{blank}",
        f'<include xmlns="http://www.w3.org/2001/XInclude" href="{drawing}"/>',
    ]
    styled = svg(blank, prolog=f'<?xml-stylesheet href="{sheet}"?>')
    for data in (*map(svg, bodies), styled):
        assert np.asarray(drawn(data).image).min() == 255, data
    with pytest.raises(UnreadableError, match="in another file"):
        drawn(svg("&e;", prolog=f'<!DOCTYPE svg [<!ENTITY e SYSTEM "{drawing}">]>'))


def test_entities_that_grow_without_end_are_refused():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    prolog = f'<!DOCTYPE svg [<!ENTITY e0 "{"x" * 1000}">{entities}]>'
    with pytest.raises(UnreadableError, match="entities could grow"):
        drawn(svg("<title>&e9;</title>", prolog=prolog))


def test_the_title_is_the_caption():
    with open_still(io.BytesIO(svg("<title>A heron</title>")), "a.svg") as still:
        assert still.metadata().caption == "A heron"

import pytest

from lookalike.media.text import decode
from tests.sounds import melody, write_sound

WESTERN = """Köln|München|Zürich|café|é|É|Ærø|Tromsø|Málaga|São Paulo|Straße|Señor Muñoz|naïve…|©|£5
20°C|½ price|« Été »|© 2004 José García|Crème brûlée|Noël à Genève|Åland|Þingvellir|Œuvre|5 €
Grüße aus Österreich|L\u2019île d\u2019Yeu|Coração|¿Dónde está?|Città|Smörgåsbord på Öland|ÀÉÎ
Großmutter an ihrem 80. Geburtstag im Garten, mit Jürgen, Käthe und den Enkeln, Köln, Frühjahr 1962
""".replace("\n", "|").split("|")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_short_western_captions(encoding):
    assert [decode(text.encode(encoding)) for text in WESTERN] == WESTERN


@pytest.mark.parametrize("text", ["♪ ♪", "😀", "東京", "Łódź", "a\0é", "→ ★ 20°C £5 " * 40])
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == text


def test_bytes_that_are_no_text():
    assert decode(b"\x81\xff\x8d") == ""


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_tags_of_a_container(library, photos, encoding):
    title = "Grüße aus Köln".encode(encoding)
    path = write_sound(photos / "a.wav", melody(1), tags={"title": "X" * len(title)})
    path.write_bytes(path.read_bytes().replace(b"X" * len(title), title))
    library.index([photos], ["fingerprint"])
    assert library.browse().hits[0].metadata.caption == "Grüße aus Köln"

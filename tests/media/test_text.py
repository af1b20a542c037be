import io

import pytest

from lookalike.media.text import decode
from lookalike.media.video.subtitles import read_subtitles
from tests.sounds import melody, write_sound

WESTERN = """Köln|München|Zürich|café|é|É|Ærø|Tromsø|Málaga|São Paulo|Straße|Señor Muñoz|naïve…|©|£5
20°C|½ price|« Été »|© 2004 José García|Crème brûlée|Noël à Genève|Åland|Þingvellir|Œuvre|5 €
Grüße aus Österreich|L\u2019île d\u2019Yeu|Coração|¿Dónde está?|Città|Smörgåsbord på Öland|ÀÉÎ
Großmutter an ihrem 80. Geburtstag im Garten, mit Jürgen, Käthe und den Enkeln, Köln, Frühjahr 1962
""".replace("\n", "|").split("|")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_short_captions_in_unicode(encoding):
    assert [decode(text.encode(encoding)) for text in WESTERN] == WESTERN


def test_short_western_captions():
    misread = {text for text in WESTERN if decode(text.encode("cp1252")) != text}
    assert misread <= {"naïve…", "ÀÉÎ"}  # which are letters of other languages too


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Nie wiem, czy będę mógł przyjść jutro na śniadanie."),
        ("iso8859-2", "Nie wiem, czy będę mógł przyjść jutro na śniadanie."),
        ("cp1250", "Řekni mi prosím, kde je moje knížka a proč ještě nespíš."),
        ("cp1251", "Бабушка на даче"),
        ("cp1253", "Αθήνα"),
        ("cp1255", "ירושלים"),
        ("cp932", "東京タワー"),
    ],
)
def test_other_languages_alone_and_as_a_cue(encoding, text):
    for whole in (text, f"1\r\n00:00:01,000 --> 00:00:02,000\r\n{text}\r\n"):
        assert decode(whole.encode(encoding)) == whole


@pytest.mark.parametrize("text", ["Sarà meglio così.", "Dov'è la città?", "Vieni giù!"])
def test_a_short_cue_is_judged_without_its_timing(text):
    data = f"1\r\n00:00:00,120 --> 00:00:02,480\r\n{text}\r\n\r\n".encode("cp1252")
    assert [cue.text for cue in read_subtitles(io.BytesIO(data), "a.srt")] == [text]


def test_utf_8_that_shows_only_at_the_end():
    assert decode(b"a" * 300_000 + "é".encode()).endswith("aé")


@pytest.mark.parametrize("text", ["♪ ♪", "😀", "東京", "Łódź", "a\0é", "→ ★ 20°C £5 " * 40])
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == text


def test_bytes_that_are_no_text_cost_only_themselves():
    assert decode(b"Rome\1\2\xff") == "Rome\1\2\ufffd"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_tags_of_a_container(library, photos, encoding):
    title = "Grüße aus Köln".encode(encoding)
    path = write_sound(photos / "a.wav", melody(1), tags={"title": "X" * len(title)})
    path.write_bytes(path.read_bytes().replace(b"X" * len(title), title))
    library.index([photos], ["fingerprint"])
    assert library.browse().hits[0].metadata.caption == "Grüße aus Köln"

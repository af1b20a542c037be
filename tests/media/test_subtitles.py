import io
from contextlib import ExitStack

import av
import pytest
from PIL import Image

from lookalike.errors import UnreadableError
from lookalike.media.video.subtitles import Cue, read_subtitles
from lookalike.media.video.videos import open_video
from tests.pictures import picture
from tests.videos import write_video

CUES = [Cue(1, 2.5, "Déjà vu, Tom & Ann"), Cue(3, 4, "東京 is 2 < 3")]
SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}<i>Déjà</i> vu,
<font color="red">Tom &amp; Ann</font>

2
00:00:03,000 --> 00:00:04,000
東京 is 2 < 3
"""
VTT = """WEBVTT

NOTE not for showing

intro
00:01.000 --> 00:02.500 align:start
<v Bob><i>Déjà</i> vu,
<c.loud>Tom &amp; Ann</c>

00:00:03.000 --> 00:00:04.000
東京 <00:00:03.500>is 2 &lt; 3
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,東京 is\h2 < 3
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,not for showing
Dialogue: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,{\p1}m 0 0 l 9 0 9 9{\p0}
Dialogue: 0,0:00:01.00,0:00:02.50,Default,Bob,0,0,0,,{\pos(1,2)}Dé{\i1}jà vu,\NTom & Ann
"""
SAMPLES = {"a.srt": SRT, "a.vtt": VTT, "a.ASS": ASS}


def read(text, name="a.srt", encoding="utf-8"):
    return list(read_subtitles(io.BytesIO(text.encode(encoding)), name))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_every_format_gives_plain_text(name, newline, encoding):
    assert read(SAMPLES[name].replace("\n", newline), name, encoding) == CUES


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_utf_16(name, newline):
    assert read(SAMPLES[name].replace("\n", newline), name, "utf-16") == CUES


@pytest.mark.parametrize(
    "text",
    [
        SRT.removeprefix("1\n").replace("\n2\n", "\n"),
        SRT.replace(",000", ".000").replace(",500", ".500"),
        "\n\n" + SRT.replace("\n\n", "\n\n\n\n") + "\n\n",
        SRT.replace("\n\n", "\n").rstrip(),
        SRT.replace("\n", " \n"),
        SRT.replace("\n", "\r"),
    ],
)
def test_srt_as_people_type_it(text):
    assert read(text) == CUES


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
def test_every_format_in_other_encodings(name, encoding):
    text = SAMPLES[name].replace("東京", "La clé de la fenêtre est près de la bibliothèque")
    assert read(text, name, encoding) == read(text, name)


@pytest.mark.parametrize(
    ("encoding", "count", "line"),
    [
        ("cp1252", 1, "On se voit au café, près de la forêt, après le déjeuner."),
        ("cp1252", 50, "C\u2019est l\u2019œuvre de ma sœur… déjà à 5 €."),
        ("cp1251", 2, "Мы встретимся завтра утром на вокзале."),
        ("shift-jis", 2, "明日の朝、駅で会いましょう。"),
        ("cp1253", 6, "Καλημέρα, πότε φεύγει το πλοίο της Κρήτης;"),
        ("gbk", 6, "我们明天早上在火车站见面。"),
    ],
)
def test_older_encodings(encoding, count, line):
    text = "".join(f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{line}\n\n" for n in range(count))
    assert [cue.text for cue in read(text, encoding=encoding)] == [line] * count


@pytest.mark.parametrize("name", SAMPLES)
def test_a_nul_anywhere_costs_nothing(name):
    text = SAMPLES[name]
    for place in [*range(0, len(text), 7), len(text)]:
        assert read(f"{text[:place]}\0{text[place:]}", name) == CUES


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("text", ["", "<html>Not found</html>"])
def test_a_file_without_cues_is_refused(name, text):
    with pytest.raises(UnreadableError, match=r"no \w+ subtitles"):
        read(text, name)


def test_webvtt_lines_may_end_in_a_bare_cr():
    assert read(VTT.replace("\n", "\r"), "a.vtt") == CUES


def test_webvtt_goes_on_past_stray_text_and_spaces():
    assert read(VTT.replace("</c>\n", "</c>\n\nstray\n").replace("\n", " \n"), "a.vtt") == CUES


@pytest.mark.parametrize("said", ["1984", "left --> right", "10:30 -> 11:00", "10:30:00 - we go"])
def test_text_may_look_like_a_number_or_a_timing(said):
    cues = read(f"1\n0:00:01,000 --> 0:00:02,000\n{said}\n\n2\n0:00:03,000 --> 0:00:04,000\n{said}")
    assert [cue.text for cue in cues] == [said, said]


@pytest.mark.parametrize(
    ("name", "right", "wrong", "line", "kept"),
    [
        ("a.srt", "03,000 -->", "03,000 ->", 7, 0),
        ("a.srt", "03,000 -->", "03,000 -", 7, 0),
        ("a.srt", "00:00:01,000", "00:0O:01,000", 2, 1),
        ("a.srt", " 00:00:02,500", "", 2, 1),
        ("a.vtt", "00:01.000", "00:01,000", 6, 1),
        ("a.vtt", "00:01.000 --> 00:02.500", "1 --> 2", 6, 1),
        ("a.ASS", "0:00:03.00", "3 s", 6, 0),
    ],
)
def test_a_malformed_timing_costs_its_own_cue_and_is_named(name, right, wrong, line, kept):
    cues = read_subtitles(io.BytesIO(SAMPLES[name].replace(right, wrong).encode()), name)
    assert next(cues) == CUES[kept]
    with pytest.raises(UnreadableError, match=f"timing on line {line},"):
        next(cues)


def test_the_other_cues_are_found_and_the_line_is_reported(library, photos):
    write_video(photos / "a.mp4", [picture(0)] * 10, rate=2)
    (photos / "a.srt").write_text(SRT.replace("03,000 -->", "03,000 ->"), "utf-8")
    [skipped] = library.index([photos], features=["color"]).skipped
    assert skipped.path.name == "a.srt" and "line 7" in skipped.reason
    assert [hit.start for hit in library.search(words="Ann")] == [1]


def test_embedded_tracks_are_pooled(tmp_path):
    film = write_video(tmp_path / "a.mp4", [Image.new("RGB", (32, 32))] * 10, rate=2)
    (tmp_path / "a.srt").write_bytes(SRT.replace("Ann", "Eve").encode())
    (tmp_path / "a.ass").write_bytes(ASS.encode())
    with ExitStack() as stack:
        output = stack.enter_context(av.open(tmp_path / "a.mkv", "w"))
        sources = [
            stack.enter_context(av.open(film.with_suffix(s))) for s in (".mp4", ".srt", ".ass")
        ]
        tracks = [output.add_stream_from_template(source.streams[0]) for source in sources]
        for source, track in zip(sources, tracks, strict=True):
            for packet in source.demux():
                if packet.size:
                    packet.stream = track
                    output.mux(packet)
    with open(tmp_path / "a.mkv", "rb") as file, open_video(file, "a.mkv") as video:
        assert video.cues() == [CUES[0], Cue(1, 2.5, "Déjà vu, Tom & Eve"), CUES[1]]
        assert len(list(video.frames())) == 10
        assert not video.damaged
    with open(film, "rb") as file, open_video(file, "a.mp4") as video:
        assert video.cues() == []

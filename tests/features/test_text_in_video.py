from PIL import ImageDraw, ImageFont

from tests.pictures import picture
from tests.videos import write_video


def test_a_subtitle_that_is_burnt_in_is_read(library, photos):
    frame = picture(1, (640, 360))
    font = ImageFont.load_default(18)
    ImageDraw.Draw(frame).text(
        (220, 320), "Meet me at the harbour", "white", font, stroke_width=1, stroke_fill="black"
    )
    write_video(photos / "film.mp4", [frame] * 6)
    library.index([photos], ["text"])
    [hit] = library.search(words="harbour")
    assert hit.text == "Meet me at the harbour"

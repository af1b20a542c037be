"""Small videos for tests."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

_QUICK = {
    "libx264": {"preset": "ultrafast", "crf": "18"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=1"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
}


def write_video(
    path,
    frames,
    rate=24,
    codec="libx264",
    *,
    pix_fmt="yuv420p",
    times=None,
    tags=None,
    prepare=None,
    **options,
):
    """Encode PIL images or RGB arrays, of even sides, into the container that the suffix names.

    `times` gives each frame's time in seconds, `tags` the container's metadata, and
    `prepare(stream)` may change the stream before it opens. Other options go to the encoder.
    """
    options = _QUICK.get(codec, {}) | {key: str(value) for key, value in options.items()}
    rate = Fraction(rate).limit_denominator(1001)
    tick = 1 / rate if times is None else Fraction(1, 1000)
    with open(path, "wb") as file, av.open(file, "w") as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate=rate, options=options)
        encoder = stream.codec_context
        encoder.pix_fmt, encoder.thread_count, encoder.time_base = pix_fmt, 1, tick
        reformatter = av.video.reformatter.VideoReformatter()
        for index, image in enumerate(frames):
            pixels = np.asarray(image.convert("RGB") if isinstance(image, Image.Image) else image)
            if index == 0:
                encoder.height, encoder.width = pixels.shape[:2]
                if pix_fmt.startswith("yuv"):
                    encoder.colorspace = Colorspace.ITU601
                if prepare:
                    prepare(stream)
            full = pix_fmt.startswith("yuvj") or encoder.color_range == ColorRange.JPEG
            frame = reformatter.reformat(
                av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24"),
                format=pix_fmt,
                dst_colorspace=Colorspace.ITU601,
                dst_color_range=ColorRange.JPEG if full else ColorRange.MPEG,
                threads=1,
            )
            frame.pts = index if times is None else round(times[index] * 1000)
            frame.time_base = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return Path(path)

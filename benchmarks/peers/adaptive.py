"""PySceneDetect's adaptive detector: where shots start, and the best of five times."""

import json
import sys
import timeit

from scenedetect import AdaptiveDetector, detect


def starts():
    return [
        [start.seconds for start, _ in detect(video, AdaptiveDetector())[1:]]
        for video in sys.argv[1:]
    ]


if __name__ == "__main__":
    print(
        json.dumps({"starts": starts(), "seconds": min(timeit.repeat(starts, number=1, repeat=5))})
    )

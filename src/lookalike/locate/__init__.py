"""Verified matches: an object in a picture, a clip in a video, a sound in a recording."""

"""Finding what real voices say, and hearing nothing in music and whale song."""

import wave

import numpy as np

from lookalike.media.audio.windows import RATE
from lookalike.models.whisper import DEFAULT_MODEL, Whisper

MODELS = (DEFAULT_MODEL, "openai/whisper-tiny")
READING, MUSIC = "recordings/3436-172162-0000.ogg", "recordings/Kevin_MacLeod_-_Vibe_Ace.ogg"
FILM = "films/sintel.mp4"
VOICELESS = (
    MUSIC,
    "recordings/147793__setuniman__sweet-waltz-0i-22mi.ogg",
    "recordings/glacier-bay-humpback.ogg",
)
# The words of four letters or more that are said, model-labelled from the texts that are spoken.
READ = (
    "adventure befell beside called cart early fields gave guenever into knights maying month "
    "morrow queen ride round table that them upon warning westminster woods would"
)
ACTED = (
    "alone been brings dangerous gatekeepers hunter land lone long quest remember searching "
    "someone what"
)


def speech(bench):
    """The share of the words said that `--words` finds, and the words heard where none is said."""
    from faster_whisper import decode_audio

    sounds = {name: decode_audio(str(bench.data / name)) for name in (READING, FILM, *VOICELESS)}
    voice, music = sounds[READING], sounds[MUSIC][: len(sounds[READING])]
    spoken = {
        "reading": (voice, READ),
        "reading under music as loud": (voice + music * voice.std() / music.std(), READ),
        "film": (sounds[FILM], ACTED),
    }
    (folder := bench.cache / "voices").mkdir(parents=True, exist_ok=True)
    for name, (samples, _) in spoken.items():
        _write(folder / f"{name}.wav", samples)
    for model in MODELS:
        print(model)
        with bench.library(model.split("/")[1], folder, [f"speech(model={model})"]) as library:
            for name, (_, said) in spoken.items():
                words = said.split()
                missed = [word for word in words if name not in _saying(library, word)]
                print(f"  {name}: {len(words) - len(missed)} of {len(words)}; missed {missed}")
        heard = [Whisper.open(model).transcribe(sounds[name], threads=1) for name in VOICELESS]
        seconds = sum(len(sounds[name]) for name in VOICELESS) / RATE
        print(f"  {sum(map(len, heard))} words in {seconds:.0f} s with no voice")


def _saying(library, word):
    return {hit.path.stem for hit in library.search(words=word, all=True) if hit.text}


def _write(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples / np.abs(samples).max() * 30_000).astype("<i2").tobytes())

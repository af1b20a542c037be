"""Commands that change a library's visual words."""

from typing import Annotated

from typer import Option, Typer

from lookalike import Library, Training
from lookalike.cli import indexing, options, terminal
from lookalike.cli.terminal import say

app = Typer(help="Change the visual words that `locate` searches by.", no_args_is_help=True)


@app.command()
def train(
    words: Annotated[int, Option(metavar="N", help="At most this many words.")] = Training.words,
    branching: Annotated[
        int, Option(metavar="N", help="Children of each node.")
    ] = Training.branching,
    split: Annotated[
        str,
        Option(metavar="HOW", help="regular: level by level. largest: the fullest cluster first."),
    ] = Training.split,
    places: Annotated[
        str | None,
        Option(
            metavar="LABELS",
            help="folders or gps: train only on the points that best tell these places apart.",
        ),
    ] = None,
    keep: Annotated[
        float, Option(metavar="SHARE", help="With --places: the share to keep.")
    ] = Training.keep,
    jobs: options.Jobs = None,
    library: options.LibraryPath = None,
) -> None:
    """Fit the words to this library's pictures. Every file will be read again."""
    training = Training(words, branching, split, places, keep)
    with Library(library) as opened:
        say("After training, every file will be read again. Until then `locate` misses some.")
        with terminal.progress() as progress:
            count = opened.train_vocabulary(training, jobs=jobs, progress=progress)
    say(f"The library now has its own vocabulary of {count:,} words.")
    indexing.index(jobs=jobs, library=library)


@app.command()
def reset(jobs: options.Jobs = None, library: options.LibraryPath = None) -> None:
    """Go back to the generic words. Files that were added since will be read again."""
    with Library(library) as opened:
        opened.reset_vocabulary()
    indexing.index(jobs=jobs, library=library)

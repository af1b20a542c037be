"""Rankings and their truth as files for trec_eval and its like."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

from lookalike.errors import UsageError
from lookalike.evaluation.results import Evaluation, Result, check_ranks
from lookalike.evaluation.tasks import Task
from lookalike.writing import new_file, unwritable

LONGEST_TAG = 80


def check_trec(task: Task, folder: Path) -> None:
    check_ranks(task)
    try:
        taken = bool(os.listdir(folder)) if os.path.lexists(folder) else False
    except OSError:
        taken = True
    if taken or not os.path.isdir(folder.absolute().parent):
        raise UsageError(f"{folder} should be an empty folder, or a new one in one that exists.")


def write_trec(evaluation: Evaluation, folder: str | os.PathLike[str]) -> None:
    """Write `qrels`, and a run file for each setup, in a new or empty folder."""
    check_trec(evaluation.task, folder := Path(folder))

    @functools.cache
    def token(path: Path) -> str:
        return quote(os.fsencode(os.path.relpath(path, evaluation.task.root)))

    files: dict[str, Iterable[str]] = {
        "qrels": (
            f"{query.number} 0 {name} 1\n"
            for query in evaluation.queries
            for name in sorted(map(token, query.wanted))
        )
    }
    for number, result in enumerate(evaluation.results, 1):
        words = re.findall(r"[A-Za-z0-9]+", result.features)
        tag = "-".join([str(number), *words])[:LONGEST_TAG]
        files[f"{tag}.run"] = _run(result, tag, token)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from error
    with ExitStack() as undo:  # all or none, as the next try needs the folder empty
        for name, lines in files.items():
            with new_file(folder / name, "ascii") as file:
                file.writelines(lines)
            undo.callback((folder / name).unlink)
        undo.pop_all()


def _run(result: Result, tag: str, token: Callable[[Path], str]) -> Iterator[str]:
    """The lines of a run file. Scores count down, as trec_eval would reorder ties by name."""
    for number, paths in result.rankings.items():
        for rank, path in enumerate(paths, 1):
            yield f"{number} Q0 {token(path)} {rank} {len(paths) - rank + 1} {tag}\n"

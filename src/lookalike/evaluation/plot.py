"""The precision-recall curves of an evaluation, as a picture."""

import io
import os
from itertools import cycle
from pathlib import Path
from textwrap import fill

from lookalike.errors import UsageError
from lookalike.evaluation.metrics import RECALLS
from lookalike.evaluation.results import Evaluation, check_ranks
from lookalike.evaluation.tasks import Task
from lookalike.writing import new_file

SUFFIXES = (".png", ".svg", ".pdf")
MARKERS = "os^Dv<>"  # seven, so that with ten colours no two of 70 lines look alike


def check_plot(task: Task, file: Path) -> None:
    check_ranks(task)
    if file.suffix.lower() not in SUFFIXES:
        raise UsageError(f"The plot must be a {' or '.join(SUFFIXES)} file, not {file}.")


def write_plot(evaluation: Evaluation, file: str | os.PathLike[str]) -> None:
    """Write a new file with a line for each setup."""
    from matplotlib.figure import Figure  # without pyplot, it needs no display

    check_plot(evaluation.task, file := Path(file))
    if not (judged := sum(bool(query.wanted) for query in evaluation.queries)):
        raise UsageError("No query has a right answer, so there is no curve to plot.")
    figure = Figure(figsize=(7, 4.5), dpi=150)
    axes = figure.add_subplot(xlabel="Recall", ylabel="Interpolated precision")
    for result, marker in zip(evaluation.results, cycle(MARKERS)):
        label = fill(_literal(f"{result.features}: mAP {result.figures['map']:.3f}"), 80)
        axes.plot(RECALLS, result.curve, marker=marker, fillstyle="none", label=label)
    queries = "1 query" if judged == 1 else f"{judged:,} queries"
    axes.set_title(_literal(f"{evaluation.task.source.name}, {queries}"))
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.grid(alpha=0.3)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), frameon=False)
    figure.savefig(picture := io.BytesIO(), format=file.suffix[1:].lower(), bbox_inches="tight")
    with new_file(file) as opened:
        opened.write(picture.getvalue())


def _literal(text: str) -> str:
    """Text that Matplotlib draws as it is, even with dollars or bytes that are not UTF-8."""
    return "".join(c if c.isprintable() else "?" for c in text).replace("$", r"\$")

"""Measuring features and their settings on a labelled collection."""

from lookalike.evaluation.comparison import KS, evaluate
from lookalike.evaluation.plot import check_plot, write_plot
from lookalike.evaluation.results import Evaluation, Result
from lookalike.evaluation.tasks import Task, read_task
from lookalike.evaluation.trec import check_trec, write_trec

__all__ = [
    "KS",
    "Evaluation",
    "Result",
    "Task",
    "check_plot",
    "check_trec",
    "evaluate",
    "read_task",
    "write_plot",
    "write_trec",
]

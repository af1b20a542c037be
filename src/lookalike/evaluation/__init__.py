"""Measuring features and their settings on a labelled collection."""

from lookalike.evaluation.comparison import KS, evaluate
from lookalike.evaluation.reports import check_plot, check_trec, write_plot, write_trec
from lookalike.evaluation.tasks import Task, read_task
from lookalike.evaluation.trials import Evaluation, Result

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

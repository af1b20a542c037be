"""What an evaluation gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.errors import UsageError
from lookalike.evaluation.tasks import Query, Task
from lookalike.ingest.report import Skipped


@dataclass(frozen=True)
class Result:
    """How one setup did. Queries are known by their numbers."""

    features: str
    figures: dict[str, float]  # shares from 0 to 1
    seconds: float  # the median for a query, or for all of a task of groups
    curve: Sequence[float] = ()  # mean interpolated precision at recall 0, 0.1, ... 1
    rankings: dict[int, list[Path]] = field(default_factory=dict)  # less what is ignored
    failures: dict[int, str] = field(default_factory=dict)  # why a query was refused


@dataclass(frozen=True)
class Evaluation:
    task: Task
    queries: Sequence[Query]  # that were asked
    results: list[Result]
    skipped: Sequence[Skipped] = ()  # files that are unreadable, or not in the collection


def check_ranks(task: Task) -> None:
    if not task.ranks:
        raise UsageError(f"A {task.call} task ranks nothing, so it has no plot or TREC files.")

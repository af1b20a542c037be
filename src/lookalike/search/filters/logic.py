"""Conditions joined by AND, OR and NOT, with brackets. What a condition is, the caller says."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from lookalike.errors import UsageError

T = TypeVar("T")
Sql = tuple[str, tuple[object, ...]]

# An apostrophe opens a quotation only at the start of a word.
TOKEN = re.compile(r"""[()]|(?:"[^"]*"|(?<!\w)'[^']*'|[^\s()"])+|\"""")
SYNTAX = ("and", "or", "not", "(", ")")
MOST_TOKENS = 200


@dataclass(frozen=True)
class Joined:
    operator: Literal["and", "or", "not"]
    operands: Sequence[Node]


Node = Joined | str


def parse(text: str) -> Node:
    """NOT binds tightest, then AND. The leaves are the text between operators, with its quotes."""
    return _Parser(text).whole()


def fold(
    node: Node,
    leaf: Callable[[str], T],
    join: Callable[[Literal["and", "or", "not"], list[T]], T],
) -> T:
    if isinstance(node, str):
        return leaf(node)
    return join(node.operator, [fold(operand, leaf, join) for operand in node.operands])


def sql(node: Node, leaf: Callable[[str], Sql]) -> Sql:
    """A condition that can't be decided, as on a missing fact, is false, so that its NOT holds."""

    def join(operator: str, operands: list[Sql]) -> Sql:
        clause = f" {operator.upper()} ".join(f"({clause})" for clause, _ in operands)
        parameters = tuple(value for _, values in operands for value in values)
        return f"{clause} IS NOT TRUE" if operator == "not" else clause, parameters

    return fold(node, leaf, join)


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, list(TOKEN.finditer(text))[::-1]
        if len(self._tokens) > MOST_TOKENS:
            raise UsageError(f"A condition may have up to {MOST_TOKENS} words.")
        if any(token[0] == '"' for token in self._tokens):
            raise self._error("a quotation mark is not closed")

    def whole(self) -> Node:
        node = self._any()
        if self._tokens:
            raise self._error(f"{self._tokens[-1][0]!r} is out of place")
        return node

    def _any(self) -> Node:
        operands = [self._all()]
        while self._take("or"):
            operands.append(self._all())
        return Joined("or", operands) if operands[1:] else operands[0]

    def _all(self) -> Node:
        operands = [self._one()]
        while self._take("and") or self._next == "not":
            operands.append(self._one())
        return Joined("and", operands) if operands[1:] else operands[0]

    def _one(self) -> Node:
        if self._take("not"):
            return Joined("not", [self._one()])
        if self._take("("):
            node = self._any()
            if not self._take(")"):
                raise self._error("a bracket is not closed")
            return node
        words = []
        while self._next and self._next not in SYNTAX:
            words.append(self._tokens.pop())
        if not words:
            where = f"before {self._tokens[-1][0]!r}" if self._tokens else "at the end"
            raise self._error(f"something is missing {where}")
        return self._text[words[0].start() : words[-1].end()]

    @property
    def _next(self) -> str:
        return self._tokens[-1][0].lower() if self._tokens else ""

    def _take(self, word: str) -> bool:
        return self._next == word and bool(self._tokens.pop())

    def _error(self, why: str) -> UsageError:
        return UsageError(
            f"Can't read {self._text!r}: {why}. "
            "Put a name that has AND, OR, NOT or brackets in double quotes."
        )

import sqlite3
from itertools import product

import pytest

from lookalike import UsageError
from lookalike.search.filters import logic
from lookalike.store.conditions import Condition


@pytest.mark.parametrize(
    "text",
    [
        "a or b and c",
        "(a or b) and not c",
        "not a and b or c",
        "not (a or not b) and c",
        "not not a",
    ],
)
def test_precedence_is_pythons(text):
    for values in product([0, 1], repeat=3):
        named = dict(zip("ABC", values, strict=True))
        leaves = {name: Condition().also("?", value) for name, value in named.items()}
        condition = logic.condition(logic.parse(text.upper()), leaves.get)
        sql = f"SELECT {' AND '.join(condition.clauses)}"
        [[ours]] = sqlite3.connect(":memory:").execute(sql, condition.parameters)
        assert bool(ours) == bool(eval(text, dict(zip("abc", values, strict=True))))


def test_leaves_keep_their_spaces_and_quotes():
    node = logic.parse('mum\'s 60th NOT title = "war and (peace)"')
    assert node.operands == ["mum's 60th", logic.Joined("not", ['title = "war and (peace)"'])]


@pytest.mark.parametrize("text", ["", "a and", "(a", "a)", 'a "b', "or a", "(" * 500])
def test_nonsense_is_refused(text):
    with pytest.raises(UsageError):
        logic.parse(text)

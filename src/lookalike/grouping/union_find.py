"""Disjoint sets that can be told what must never share one."""

from collections import defaultdict
from collections.abc import Iterable


class UnionFind:
    def __init__(self, apart: Iterable[tuple[int, int]] = ()) -> None:
        self._leaders: dict[int, int] = {}
        self._members: dict[int, set[int]] = {}
        self._shunned: defaultdict[int, set[int]] = defaultdict(set)  # by leader
        for first, second in apart:
            self._shunned[first].add(second)
            self._shunned[second].add(first)

    def leader(self, member: int) -> int:
        return self._leaders.get(member, member)

    def together(self, first: int, second: int) -> bool:
        return self.leader(first) == self.leader(second)

    def of(self, member: int) -> set[int]:
        return self._members.get(self.leader(member), {member})

    def join(self, first: int, second: int) -> bool:
        """Whether they now share a set."""
        small, large = sorted(map(self.leader, (first, second)), key=lambda one: len(self.of(one)))
        if small != large and self._shunned[small].isdisjoint(self.of(large)):
            moved = self._members.pop(small, {small})
            self._members.setdefault(large, {large}).update(moved)
            self._leaders.update(dict.fromkeys(moved, large))
            self._shunned[large] |= self._shunned.pop(small)
        return self.together(first, second)

    def groups(self) -> list[list[int]]:
        """The sets of two or more."""
        return sorted(map(sorted, self._members.values()))

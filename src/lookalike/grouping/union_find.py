"""Disjoint sets that can be told what must never share one."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

Trait = tuple[Hashable, Hashable]  # a name and its value


class UnionFind:
    def __init__(
        self, apart: Iterable[tuple[int, int]] = (), traits: Mapping[int, Trait] | None = None
    ) -> None:
        """No set holds a pair that is `apart`, or two members with other values of one trait."""
        self._leaders: dict[int, int] = {}
        self._members: dict[int, set[int]] = {}
        self._shunned: defaultdict[int, set[int]] = defaultdict(set)  # by leader
        self._traits = {member: dict([trait]) for member, trait in (traits or {}).items()}
        for pair in apart:
            self.keep_apart(*pair)

    def keep_apart(self, first: int, second: int) -> None:
        self._shunned[self.leader(first)].add(second)
        self._shunned[self.leader(second)].add(first)

    def leader(self, member: int) -> int:
        return self._leaders.get(member, member)

    def together(self, first: int, second: int) -> bool:
        return self.leader(first) == self.leader(second)

    def of(self, member: int) -> set[int]:
        return self._members.get(self.leader(member), {member})

    def join(self, first: int, second: int) -> bool:
        """Whether they now share a set."""
        small, large = sorted(map(self.leader, (first, second)), key=lambda one: len(self.of(one)))
        if small != large and self._may_join(small, large):
            moved = self._members.pop(small, {small})
            self._members.setdefault(large, {large}).update(moved)
            self._leaders.update(dict.fromkeys(moved, large))
            self._shunned[large] |= self._shunned.pop(small)
            if small in self._traits:
                self._traits.setdefault(large, {}).update(self._traits.pop(small))
        return self.together(first, second)

    def groups(self) -> list[list[int]]:
        """The sets of two or more."""
        return sorted(map(sorted, self._members.values()))

    def _may_join(self, small: int, large: int) -> bool:
        ours, theirs = self._traits.get(small, {}), self._traits.get(large, {})
        agree = all(theirs.get(name, value) == value for name, value in ours.items())
        return self._shunned[small].isdisjoint(self.of(large)) and agree

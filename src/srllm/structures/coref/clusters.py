"""Closing links between mentions into groups."""

from collections.abc import Iterator

from srllm.structures.coref.chains import Place


class Clusters:
    """Disjoint groups of places. Each is known by one of its members, which may change when it is joined to another."""

    def __init__(self) -> None:
        self._head: dict[Place, Place] = {}
        self._members: dict[Place, list[Place]] = {}

    def __iter__(self) -> Iterator[list[Place]]:
        """The groups, from the one that was last linked."""
        return iter(reversed(self._members.values()))

    def group(self, place: Place) -> list[Place]:
        """A place that has no link is a group of its own."""
        return self._members.get(self._head.get(place, place), [place])

    def link(self, first: Place, second: Place) -> None:
        if first == second:
            return
        kept, joined = sorted((self.group(first), self.group(second)), key=len, reverse=True)
        self._members.pop(kept[0], None)
        if joined is not kept:
            self._members.pop(joined[0], None)
            kept += joined
            self._head.update(dict.fromkeys([kept[0], *joined], kept[0]))
        self._members[kept[0]] = kept

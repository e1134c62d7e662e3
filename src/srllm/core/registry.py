"""The one way in which structures, metrics, strategies, layouts, training methods, jobs and commands are listed."""

import pkgutil
from collections.abc import Iterator, Mapping
from typing import TypeVar

from srllm.core.errors import InputError, unknown

Member = TypeVar("Member")


class Registry(Mapping[str, Member]):
    """Names, each with the ``module:attribute`` that holds its member. A member is imported when it is first asked for.

    Looking up a name that is not listed raises an :class:`InputError` that gives the choices.
    """

    def __init__(self, kind: str, /, **places: str) -> None:
        self.kind, self.places = kind, places

    def __getitem__(self, name: str) -> Member:
        if name not in self:
            raise InputError(self.unknown(name))
        return pkgutil.resolve_name(self.places[name])

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self.places

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)

    def known(self, name: str) -> str:
        """The name, if it is listed. Raises ``ValueError``, as a section's validator does."""
        if name not in self.places:
            raise ValueError(self.unknown(name))
        return name

    def unknown(self, name: str) -> str:
        """The message for a name that is not listed."""
        return unknown(self.kind, name, self.places)

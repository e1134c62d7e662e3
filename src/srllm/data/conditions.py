"""The names of what a prompt carries: ``amr``, ``amr_nld``, ``amr_shuffled``, ``amr+fol``."""

import re
from dataclasses import dataclass, replace

from srllm.core.errors import unknown
from srllm.data.dataset import PLAIN
from srllm.structures.registry import STRUCTURES


@dataclass(frozen=True)
class Part:
    """One structure in a prompt: raw or described in words, the input's own or another row's."""

    kind: str
    described: bool
    shuffled: bool

    @property
    def suffix(self) -> str:
        """What follows the input's name in the column that holds it ready-made."""
        return f"{self.kind}_nld" if self.described else self.kind

    def column(self, name: str) -> str:
        """That column, for the input ``name``. A structure of the whole row, whose ``name`` is empty, has no prefix."""
        return f"{name}_{self.suffix}" if name else self.suffix

    def columns(self, name: str) -> list[str]:
        """The columns that it can be had from: a description can also be made from the raw structure."""
        return list(dict.fromkeys([replace(self, described=False).column(name), self.column(name)]))


def parts_of(condition: str) -> list[Part]:
    """Any kind but those of ``STRUCTURES`` names a column of the user's. Raises ``ValueError`` for a slip."""
    parts = []
    for name in condition.split("+"):
        stem = name.removesuffix("_shuffled")
        kind = stem.removesuffix("_nld")
        is_slip = any(set(kind) == set(known) for known in STRUCTURES) or not re.fullmatch(r"\w+", kind)
        if kind not in STRUCTURES and (is_slip or kind == PLAIN):
            raise ValueError(
                f"{unknown('structure', name, STRUCTURES)} Each may end in _nld or _shuffled; + joins them."
            )
        is_described = kind != stem and kind in STRUCTURES
        parts.append(Part(kind if is_described else stem, is_described, stem != name))
    return parts


def has_raw(condition: str, kind: str) -> bool:
    """Whether its rows carry a structure of this kind as it is written, and not described in words."""
    return condition != PLAIN and any(part.kind == kind and not part.described for part in parts_of(condition))


def shuffled_name(structure: str) -> str:
    return "+".join(f"{part.removesuffix('_shuffled')}_shuffled" for part in structure.split("+"))

"""The names of what a prompt carries: ``amr``, ``amr_nld``, ``amr_shuffled``, ``amr+fol``."""

import re
from dataclasses import dataclass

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


def parts_of(condition: str) -> list[Part]:
    """Raises ``ValueError`` for a name that is not valid."""
    parts = []
    for name in condition.split("+"):
        match = re.fullmatch(r"(.*?)(_nld)?(_shuffled)?", name)
        if not match or match[1] not in STRUCTURES:
            raise ValueError(
                f"{unknown('structure', name, STRUCTURES)} Each may end in _nld or _shuffled; + joins them."
            )
        parts.append(Part(match[1], bool(match[2]), bool(match[3])))
    return parts


def has_raw(condition: str, kind: str) -> bool:
    """Whether its rows carry a structure of this kind as it is written, and not described in words."""
    return condition != PLAIN and any(part.kind == kind and not part.described for part in parts_of(condition))


def shuffled_name(structure: str) -> str:
    return "+".join(f"{part.removesuffix('_shuffled')}_shuffled" for part in structure.split("+"))

"""The structures that can stand in a prompt."""

from srllm.core.registry import Registry
from srllm.structures.base import Structure

STRUCTURES: Registry[Structure] = Registry(
    "structure",
    amr="srllm.structures.amr.structure:AMR",
    pst="srllm.structures.pst.structure:PST",
    dep="srllm.structures.dep.structure:DEP",
    fol="srllm.structures.fol.structure:FOL",
)

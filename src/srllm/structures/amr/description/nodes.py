"""A graph as linked nodes, each with the edges that were written under it."""

import re
from dataclasses import dataclass, field

import penman

from srllm.structures.amr.relations import is_inverse_role
from srllm.structures.brackets import unquote

_SENSE = re.compile(r"(?<=.)-\d\d\d?$")


@dataclass(frozen=True, slots=True)
class Edge:
    """``role`` has no colon and no -of. A constant ``target`` is as written, with any quotes."""

    role: str
    inverse: bool
    target: "Node | str"


@dataclass(eq=False, slots=True)
class Node:
    """``edges`` loses those that are said as part of the node's label. ``mentions`` counts the root's place too."""

    concept: str
    edges: list[Edge] = field(default_factory=list)
    mentions: int = 0
    has_inverse_argument: bool = False
    """Whether one of its arguments is written above it, as :ARG1-of."""

    @property
    def is_frame(self) -> bool:
        return bool(_SENSE.search(self.concept))

    @property
    def words(self) -> str:
        """The concept without its sense number and hyphens."""
        lemma = unquote(_SENSE.sub("", self.concept))
        return "I" if lemma == "i" else re.sub(r"(?<=\w)-(?=[^\W\d])", " ", lemma)

    @property
    def is_leaf(self) -> bool:
        return self.mentions == 1 and not self.edges

    def operands(self, prefix: str = "op") -> list[Edge]:
        """The edges :op1, :op2 and so on, in the order of their numbers."""
        numbered = (edge for edge in self.edges if not edge.inverse and re.fullmatch(rf"{prefix}\d+", edge.role))
        return sorted(numbered, key=lambda edge: (len(edge.role), edge.role))


def linked_nodes(tree: penman.Tree) -> list[Node]:
    """The nodes of a valid tree without alignment marks, in the order written. Repeated edges and :wiki are dropped."""
    written = tree.nodes()
    nodes = {variable: Node(str(dict(branches)["/"])) for variable, branches in written}
    for variable, branches in written:
        edges = (_edge(role, target, nodes) for role, target in branches if role not in ("/", ":wiki"))
        nodes[variable].edges = list(dict.fromkeys(edges))
        for edge in nodes[variable].edges:
            if isinstance(edge.target, Node):
                edge.target.mentions += 1
                edge.target.has_inverse_argument |= edge.inverse and edge.role.startswith("arg")
    nodes[written[0][0]].mentions += 1
    return list(nodes.values())


def _edge(role: str, target: object, nodes: dict[str, Node]) -> Edge:
    role = role.removeprefix(":").lower()
    inverse = is_inverse_role(f":{role}")
    name = str(target[0] if isinstance(target, tuple) else target)
    return Edge(role.removesuffix("-of") if inverse else role, inverse, nodes.get(name, name))

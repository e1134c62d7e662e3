"""A sentence with its graph and subgraphs, and the elements of that graph that prompts list."""

from dataclasses import dataclass

import penman

from srllm.core.errors import InputError
from srllm.methods.parse_files import one_graph
from srllm.methods.parsing import Parse
from srllm.methods.simplification.results import Part, Simplification
from srllm.structures.amr.description.labels import Labels
from srllm.structures.amr.description.nodes import Node, linked_nodes
from srllm.structures.amr.subgraphs import Rules, Subgraph, split_graph
from srllm.structures.amr.text import read_amr, write_amr


@dataclass(frozen=True, slots=True)
class Analysis:
    """It has a graph if the method needs one, and subgraphs if the method splits; or else a ``problem``."""

    source: str
    tree: penman.Tree | None = None
    subgraphs: tuple[Subgraph, ...] = ()
    problem: str | None = None
    repaired: bool = False
    failed: bool = False

    @property
    def is_workable(self) -> bool:
        return bool(self.source.strip()) and self.problem is None

    def result(self) -> Simplification:
        """The sentence unchanged, with all that is known of it so far."""
        parts = tuple(Part(write_amr(part.tree, one_line=True), part.reason, part.under) for part in self.subgraphs)
        graph = None if self.tree is None else write_amr(self.tree, one_line=True)
        result = Simplification(self.source, problem=self.problem, graph=graph, subgraphs=parts)
        return result.flagged(unparsed=self.problem, repaired=self.repaired, failed=self.failed)


def analyse(source: str, parse: Parse, rules: Rules | None) -> Analysis:
    """Without ``rules``, the graph is not split."""
    if not source.strip():
        return Analysis(source)
    if parse.structure is None:
        return Analysis(source, problem=f"it has no graph: {parse.problem}", failed=parse.failed)
    try:
        tree = read_amr(one_graph(parse.structure))
        return Analysis(source, tree, tuple(split_graph(tree, rules)) if rules else (), repaired=parse.repaired)
    except InputError as error:
        return Analysis(source, problem=f"its graph cannot be used: {error.problem}")


def predicates(tree: penman.Tree) -> list[str]:
    """The concepts that have a sense number, without it."""
    return list(dict.fromkeys(node.words for node in linked_nodes(tree) if node.is_frame))


def entities(tree: penman.Tree) -> list[str]:
    """The other concepts, each with its name, date or amount. Those that only link others, as ``and``, are left out."""
    nodes = linked_nodes(tree)
    links = {node for node in nodes if _is_link(node)}
    labels = Labels().assign(nodes)
    return list(dict.fromkeys(label for node, label in labels.items() if not node.is_frame and node not in links))


def _is_link(node: Node) -> bool:
    return any(isinstance(edge.target, Node) for edge in node.operands() + node.operands("snt"))

"""A simplifier's settings, its analysis of a sentence, and what became of that sentence."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import penman
from pydantic import Field

from srllm.core.config import Section
from srllm.core.errors import InputError
from srllm.jobs.simplify.guard import misfit
from srllm.models.config import LongDecoding, ModelRef, ModelSection
from srllm.parsing.generator import GeneratorConfig
from srllm.parsing.parser import Parse, ParserConfig
from srllm.structures.amr.codec import read_amr, write_amr
from srllm.structures.amr.describe import LinkedNode, NodeLabels, linked_nodes
from srllm.structures.amr.structure import one_graph
from srllm.structures.amr.subgraphs import Rules, Subgraph, split_graph

#: Each flag, with the words that follow a count of the sentences that have it.
FLAGS = {
    "unparsed": "could not be parsed",
    "unrealised": "had a subgraph that could not be put into words",
    "unanswered": "got no usable reply",
    "failed": "got no answer from the server, which the next run asks again",
    "name_invented": "had a name that the generator made up",
    "name_dropped": "had a name that the generator left out",
    "name_changed": "had a name in the graph that the sentence lacks",
    "name_lost": "had a name that the new sentences lack",
    "number_lost": "had a number that the new sentences lack",
    "negation_dropped": "had a negation that the new sentences lack",
    "negation_added": "got a negation that they did not have",
    "content_lost": "lost much of what they said",
    "content_invented": "got names, numbers or other words from nowhere",
    "not_entailed": "did not mean the same, says the entailment model",
    "repetitive": "came out with a repetition",
    "unsplit": "were not split",
    "repaired": "had a graph that needed mending",
    "doubtful_split": "had a split that may change the meaning",
    "trimmed": "had other text in the reply, which was left out",
}
PROMPTS = ("vanilla", "amr", "subgraphs", "entities", "predicates", "amrcoc")
METHODS = ("amrs3", "syntax", *PROMPTS)
GRAPHLESS = ("syntax", "vanilla")
#: The methods that run Algorithm 1. AMRCoC runs it only to check the model's steps.
SPLITTING = ("amrs3", "subgraphs", "amrcoc")
_PAPER = Rules()


@dataclass(frozen=True, slots=True)
class SubgraphResult:
    """One subgraph, on one line. ``split`` and ``under`` are those of ``srllm subgraphs``; the rest is AMRS³'s."""

    graph: str
    split: str
    under: str | None = None
    text: str | None = None
    problem: str | None = None
    dropped: tuple[str, ...] = ()
    invented: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Simplification:
    """What became of one text: its new ``sentences``, the same as one ``text``, and the ``flags`` that it raised.

    With a ``problem`` there are no ``sentences``, and ``text`` is the ``source``. A blank source has neither.

    A method that fails raises ``unparsed`` (no graph, or one that does not fit the sentence), ``unrealised``,
    ``name_invented`` or ``unanswered``, with ``failed`` if a server did not answer. The guard raises ``name_lost``,
    ``number_lost``, ``negation_dropped``, ``negation_added``, ``content_lost`` (two fifths of the content words),
    ``content_invented`` (a name, a number, or a third of a sentence's content words) and ``not_entailed``, and moves
    the new sentences to ``rejected``. The sentences are kept with ``unsplit``, ``repetitive``, ``repaired`` (the
    graph), ``name_dropped`` (by the generator), ``name_changed`` (by the parser), ``doubtful_split`` and ``trimmed``
    (chatter was left out of the reply).

    For ``amrcoc``, ``checks`` says whether each step extracts a graph and words it (``follows_algorithm``), and gives
    the shares of the steps' graphs that are valid (``grammatical``), of their parts that the sentence's graph has
    (``existence``), of its nodes that they have (``coverage``), and of steps that equal a subgraph of AMRS³'s
    (``matches_algorithm``).

    >>> result = srllm.simplify("The owl woke at dusk, but the vole slept on.", method="syntax")
    >>> result.sentences, result.flags, result.problem
    (('The owl woke at dusk.', 'But the vole slept on.'), (), None)
    """

    source: str
    sentences: tuple[str, ...] = ()
    problem: str | None = None
    flags: tuple[str, ...] = ()
    graph: str | None = None
    subgraphs: tuple[SubgraphResult, ...] = ()
    #: All that a prompted model wrote.
    reply: str | None = None
    #: AMRCoC's five checks, if the model replied.
    checks: dict[str, float] | None = None
    #: The sentences that the guard turned down.
    rejected: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(self.sentences) or self.source

    @property
    def dropped(self) -> tuple[str, ...]:
        """The names that some subgraph has and its sentence lacks."""
        return tuple(dict.fromkeys(name for part in self.subgraphs for name in part.dropped))

    @property
    def invented(self) -> tuple[str, ...]:
        """The masks that some sentence has and its subgraph lacks."""
        return tuple(dict.fromkeys(mask for part in self.subgraphs for mask in part.invented))

    def flagged(self, **flags: object) -> "Simplification":
        """With those flags added whose value is true. All stand in the order of ``FLAGS``."""
        raised = {*self.flags, *(flag for flag, value in flags.items() if value)}
        return replace(self, flags=tuple(sorted(raised, key=list(FLAGS).index)))

    def as_row(self) -> dict[str, Any]:
        return {"source": self.source, "text": self.text} | asdict(self)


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
        parts = tuple(
            SubgraphResult(write_amr(part.tree, one_line=True), part.reason, part.under) for part in self.subgraphs
        )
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
        if problem := misfit(tree, source):
            return Analysis(source, tree, problem=f"its graph does not fit it: {problem}", repaired=parse.repaired)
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
    labels = NodeLabels().assign(nodes)
    return list(dict.fromkeys(label for node, label in labels.items() if not node.is_frame and node not in links))


def _is_link(node: LinkedNode) -> bool:
    return any(isinstance(edge.target, LinkedNode) for edge in node.operands() + node.operands("snt"))


class SimplifierConfig(Section):
    """The defaults are the paper's. A method ignores what it does not use."""

    #: Makes the AMR graphs, for the methods that use them.
    parser: ParserConfig = ParserConfig()
    #: Puts each subgraph into words, for ``amrs3``.
    generator: GeneratorConfig = GeneratorConfig()
    #: Rule 1 splits out a predicate that has more relations than this.
    sigma: int = Field(default=_PAPER.sigma, ge=0)
    #: Whether Rule 3 applies, which splits out predicates under inverse roles such as ``:ARG0-of``.
    rule3: bool = _PAPER.rule3
    #: Rule 3 applies only to a predicate with at least this many nodes below it.
    min_descendants: int = Field(default=_PAPER.min_descendants, ge=0)
    #: Split nothing out of a negation, a condition, a wish or a report.
    keep_scope: bool = _PAPER.keep_scope
    #: How ``amrs3`` words its subgraphs: by the ``generator``, or with the source's own words.
    realiser: Literal["generator", "copy"] = "generator"
    #: Whether a sentence that lost or invented a fact comes back unchanged. It is flagged either way.
    guard: bool = False
    #: An entailment classifier, as a folder or a Hub id. It checks that the new sentences and their source follow from
    #: each other.
    entailment: str | None = Field(default=None, min_length=1)

    def as_record(self) -> dict[str, Any]:
        """The keys that the first release lacked are left out at their defaults, so that its runs stay up to date."""
        later = ("realiser", "guard", "entailment")
        unset = {key for key in later if getattr(self, key) == SimplifierConfig.model_fields[key].default}
        return self.model_dump(mode="json", exclude=unset)

    @property
    def rules(self) -> Rules:
        return Rules(self.sigma, self.rule3, self.min_descendants, self.keep_scope)


class PromptedModel(ModelSection):
    """The chat model of ``srllm simplify``. A recipe has its own ``model`` and decoding instead."""

    model: ModelRef
    decoding: LongDecoding = LongDecoding()

"""From an AMR graph to a sentence: by a checkpoint that was trained for it, or by a chat model shown examples."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import penman

from srllm.core.errors import InputError
from srllm.core.reading import digest
from srllm.core.templates import render
from srllm.models.base import Decoding, Message, Model, Reply, Request
from srllm.models.cache import knows_amr_natively, trained_task
from srllm.models.config import LocalSpec, ModelRef, ModelSection
from srllm.models.loading import open_model
from srllm.parsing import published
from srllm.parsing.parser import MAX_EXAMPLES, few_shot_prompt, with_examples
from srllm.parsing.sentence_replies import is_trimmed, sentences_in
from srllm.structures.amr.codec import read_amr, write_graph
from srllm.structures.amr.masking import Masked, mask_graph, mask_pair, restore
from srllm.structures.items import UNANSWERED
from srllm.structures.words import words

TASK = "generate_amr"
#: AMRS³'s own generator, which was tuned on Simple Wikipedia with masked names.
AMRBART_GENERATOR = "peiran-yao/AMRBART-AMR2Text-SimpleWiki-EntityMasking"
_FEW_SHOT = Path(__file__).parent / "prompts" / "generation.jinja"
_LEAD_IN = re.compile(r"^.*:[* \t]*$", re.MULTILINE)


class GeneratorConfig(ModelSection):
    """What puts an AMR graph into words. A model's name alone stands for ``model``."""

    #: A trained generator or a chat model.
    model: ModelRef = LocalSpec(model_name_or_path=AMRBART_GENERATOR)
    #: Whether names are replaced by ``ENTITY1`` and so on, and put back afterwards. By default it is as the checkpoint
    #: was trained, and otherwise true.
    mask_entities: bool | None = None
    #: How it writes.
    decoding: Decoding = Decoding()


@dataclass(frozen=True, slots=True)
class Realisation:
    """A graph's sentence, or else the reason that it has none."""

    text: str | None
    problem: str | None = None
    #: The names whose mask the model left out.
    dropped: tuple[str, ...] = ()
    #: The masks that it made up, which are still in the text.
    invented: tuple[str, ...] = ()
    #: The reply had other words too, which were left out.
    trimmed: bool = False
    #: The server did not answer, so it is worth asking again.
    failed: bool = False


@dataclass(frozen=True)
class GraphPrompt:
    """How a generator is given a graph."""

    instruction: str
    variables: bool = True
    mask_entities: bool = True
    #: Each example's sentence, by its graph.
    examples: dict[str, str] = field(default_factory=dict)

    def ask(self, tree: penman.Tree) -> list[Message]:
        return with_examples(self.instruction, self.examples, write_graph(tree, variables=self.variables))


def learnt_prompt(model: Model) -> GraphPrompt | None:
    """How the model was given graphs in training, if it was trained on them."""
    if task := trained_task(model, TASK):
        return GraphPrompt(task["instruction"], task["variables"], task["mask_entities"])
    if published.amrlib_direction(model) == "generate":
        return GraphPrompt("", mask_entities=False)
    return GraphPrompt("") if knows_amr_natively(model) else None


class Generator:
    """Masks each graph's names, has the model write its sentence, and puts the names back."""

    def __init__(self, config: GeneratorConfig) -> None:
        self._decoding = config.decoding
        self._name = config.model.model_name_or_path if isinstance(config.model, LocalSpec) else config.model.name
        with published.naming_other_routes("generator", is_default=self._name == AMRBART_GENERATOR):
            self._model = open_model(config.model)
        self._is_trusted = not published.is_published(self._model)
        if published.amrlib_direction(self._model) == "parse":
            raise InputError("the generator is one of amrlib's parsers. Name the folder of one of its generators.")
        if trained_task(self._model, "parse_amr"):
            raise InputError("the generator was trained to parse. Name one with `data.direction: generate`.")
        prompt = learnt_prompt(self._model) or _few_shot()
        self._prompt = prompt if config.mask_entities is None else replace(prompt, mask_entities=config.mask_entities)

    @property
    def fingerprint(self) -> str:
        return digest(self._model.fingerprint, vars(self._prompt), self._decoding.model_dump())

    def realise(
        self, trees: Sequence[penman.Tree], advance: Callable[[int], None] = lambda count: None
    ) -> list[Realisation]:
        """One for each graph, in order."""
        if trees and not self._is_trusted:
            published.try_generator(self._name, self._on_trial)
            self._is_trusted = True
        return self._realise(trees, self._decoding, advance)

    def _on_trial(self, trees: Sequence[penman.Tree], decoding: Decoding) -> list[str | None]:
        with published.naming_other_routes("generator", is_default=self._name == AMRBART_GENERATOR):
            return [realisation.text for realisation in self._realise(trees, decoding, lambda count: None)]

    def _realise(
        self, trees: Sequence[penman.Tree], decoding: Decoding, advance: Callable[[int], None]
    ) -> list[Realisation]:
        graphs = [mask_graph(tree) if self._prompt.mask_entities else Masked(tree, {}) for tree in trees]
        requests = [Request(self._prompt.ask(graph.tree)) for graph in graphs]
        replies = self._model.generate(requests, decoding, lambda *_: advance(1))
        return [self._read(reply, graph) for reply, graph in zip(replies, graphs, strict=True)]

    def _read(self, reply: Reply, graph: Masked) -> Realisation:
        if reply.finish == "length":
            return Realisation(None, f"the sentence was cut off at {reply.completion_tokens:,} tokens.")
        if reply.finish != "stop":
            problem = f"{reply.error or 'the graph does not fit the context of the model'}."
            return Realisation(None, UNANSWERED * reply.is_unanswered + problem, failed=reply.is_unanswered)
        text = reply.text
        if knows_amr_natively(self._model):  # Wikipedia's markup taught the paper's generator "thumb|A caption."
            text = max(text.split("|"), key=len)
        elif self._prompt.examples:
            text = _answer(text, graph.tree)
        if not any(character.isalnum() for character in text):
            return Realisation(None, "the generator wrote no sentence.")
        found = restore(" ".join(text.split()), graph.names)
        return Realisation(found.text, None, found.dropped, found.invented, is_trimmed(reply.text, [text]))


def _answer(reply: str, tree: penman.Tree) -> str:
    """A chat model may announce its sentence, or go on to explain it in another paragraph."""
    own = " ".join(words(write_graph(tree, variables=False)))
    found = (sentences_in(paragraph, own) for paragraph in re.split(r"\n\s*\n", _LEAD_IN.sub("", reply)))
    return " ".join(next(filter(None, found), []))


def _few_shot() -> GraphPrompt:
    shown = few_shot_prompt("amr", MAX_EXAMPLES).examples
    pairs = (mask_pair(read_amr(graph), sentence) for sentence, graph in shown.items() if "\n" not in graph)
    return GraphPrompt(render(_FEW_SHOT), examples={write_graph(tree, variables=True): text for tree, text in pairs})

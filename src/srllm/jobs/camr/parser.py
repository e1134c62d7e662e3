"""Parsing Chinese sentences into CAMR graphs, with the files that go in and come out."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from srllm.core.config import InputPath
from srllm.core.errors import InputError, option, worded
from srllm.core.logging import warn
from srllm.core.reading import chunks, digest
from srllm.core.templates import render
from srllm.models.base import Decoding, Message, Model, Reply, Request
from srllm.models.cache import checkpoint_file, trained_task
from srllm.models.config import LocalSpec, LongDecoding, ModelRef, ModelSection
from srllm.models.loading import is_encoder_parser, open_model
from srllm.parsing.segmentation import SEGMENTER_FILE, Segmenter, load_segmenter
from srllm.structures.camr.checks import LEXICON_FILE, Lexicon, check_camr, is_chinese, load_lexicon, ungrounded
from srllm.structures.camr.grammar import Grammars
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.camr.reader import HEADER, repair_camr, repair_reply
from srllm.structures.camr.sentences import Sentence, read_sentences
from srllm.structures.camr.writer import write_linear
from srllm.structures.convert import Target, camr_text
from srllm.structures.graph_files import read_items
from srllm.structures.items import UNANSWERED, Item, withheld, write_tokens
from srllm.structures.pairing import ItemIndex, pair_file
from srllm.structures.repairs import Finding, Reading, Repair, from_repairs

TASK = "parse_camr"
_SENTENCES_AT_ONCE = 512
_ENOUGH_TO_JUDGE = 6


class CamrParserConfig(ModelSection):
    """A parser of Chinese AMR. A model's name alone stands for ``model``."""

    #: An encoder parser, or a language model that writes graphs.
    model: ModelRef
    #: Whether the model may write only graphs that fit the sentence. By default a local model keeps to this grammar,
    #: and a server is sent none, since few take one.
    grammar: bool | None = None
    #: The file of concepts and relations that the grammar allows. By default it is the checkpoint's own, if it has one.
    lexicon: InputPath | None = None
    #: The system message. By default it is the one that the checkpoint was trained with.
    instruction: str | None = Field(default=None, min_length=1)
    #: How a language model writes its graph.
    decoding: LongDecoding = LongDecoding()


@dataclass(frozen=True, slots=True)
class CamrParse:
    """A model's reply, and the graph that ``repairs`` made of it; or no graph, and the ``problem``."""

    output: str
    #: As in ``Reply``.
    finish: str
    graph: CamrGraph | None
    repairs: tuple[Repair, ...] = ()
    problem: str | None = None


@dataclass(frozen=True)
class CamrParser:
    """A model from ``open_model`` keeps its replies on disk, so a job that was cut off resumes."""

    model: Model
    instruction: str
    lexicon: Lexicon | None
    grammar: bool
    decoding: Decoding
    seed: int = 0
    #: Without one, every sentence is taken to be split into words already.
    segmenter: Segmenter | None = None

    @property
    def fingerprint(self) -> str:
        """Differs between any two parsers that may give different graphs."""
        settings = (self.instruction, self.lexicon, self.grammar, self.decoding.model_dump(), self.seed)
        return digest(self.model.fingerprint, *settings, self.segmenter)

    def parse(
        self, sentences: Sequence[Sequence[str]], advance: Callable[[int], None] = lambda count: None
    ) -> list[CamrParse]:
        """One result for each sentence. ``advance`` is called with numbers of finished ones, which add up to all."""
        if self.segmenter:
            sentences = self.segmenter.sentences(sentences)
        grammars = Grammars(self.lexicon) if self.grammar and not is_encoder_parser(self.model) else None
        parses = [CamrParse("", "stop", None, problem=_input_problem(tokens)) for tokens in sentences]
        # Sentences of like length share a batch, and only a few hundred grammars are held at a time.
        asked = sorted((at for at, parse in enumerate(parses) if not parse.problem), key=lambda at: -len(sentences[at]))
        advance(len(sentences) - len(asked))
        for chunk in chunks(asked, _SENTENCES_AT_ONCE):
            requests = [self._request(sentences[at], grammars) for at in chunk]
            replies = self.model.generate(requests, self.decoding, lambda *_: advance(1))
            for at, reply in zip(chunk, replies, strict=True):
                parses[at] = read_reply(reply, sentences[at])
        return parses

    def _request(self, tokens: Sequence[str], grammars: Grammars | None) -> Request:
        return Request(parse_prompt(tokens, self.instruction), self.seed, grammars.lark(tokens) if grammars else None)


def open_parser(config: CamrParserConfig, seed: int = 0) -> CamrParser:
    model = open_model(config.model)
    if trained_task(model, "parse_amr"):
        raise InputError(f"the model was trained to parse English AMR. Give {option('structure', 'amr')}, or another.")
    return CamrParser(
        model,
        config.instruction or trained_instruction(model) or default_instruction(),
        load_lexicon(config.lexicon) if config.lexicon else trained_lexicon(model),
        isinstance(config.model, LocalSpec) if config.grammar is None else config.grammar,
        config.decoding,
        seed,
        load_segmenter(checkpoint_file(model, SEGMENTER_FILE)),
    )


def default_instruction() -> str:
    return render(Path(__file__).parent / "prompts" / "parse.jinja")


def parse_prompt(tokens: Sequence[str], instruction: str) -> list[Message]:
    return [{"role": "system", "content": instruction}, {"role": "user", "content": write_tokens(tokens)}]


def read_reply(reply: Reply, tokens: Sequence[str]) -> CamrParse:
    if reply.finish in ("overlong", "failed"):
        mark = UNANSWERED if reply.is_unanswered else ""
        return CamrParse("", reply.finish, None, problem=f"{mark}{reply.error or 'the model gave no reply'}.")
    text = reply.text
    if reply.finish == "length":
        # Half a concept would read as a whole one, so the reply ends with its last complete unit.
        text = text[: max(text.rfind(")") + 1, text.rfind(" :"))]
    reading = repair_reply(text, tokens)
    problem = reading.problem
    if problem and reply.finish == "length":
        problem = "the reply was cut off before it held a graph."
    return CamrParse(reply.text, reply.finish, reading.graph, reading.repairs, problem)


def trained_instruction(model: Model) -> str | None:
    """What a checkpoint from one of our recipes was told when it learnt to parse."""
    return trained_task(model, TASK).get("instruction")


def trained_lexicon(model: Model) -> Lexicon | None:
    file = checkpoint_file(model, LEXICON_FILE)
    return load_lexicon(file) if file else None


def sentences_to_parse(path: str | Path) -> list[Sentence]:
    """A file's sentences. Each must have a name of its own, since scorers look its length up by it."""
    sentences = list(read_sentences(path))
    if not any(any(sentence.tokens) for sentence in sentences):
        raise InputError("holds no sentence. Write one sentence a line.", path)
    lines: dict[str, int] = {}
    for name, sentence in zip(names_of(sentences), sentences, strict=True):
        if len(name.split()) != 1:
            raise InputError(f"the id {name!r} has a space. Write it without.", path, sentence.line)
        if name in lines:
            problem = f"the id {name} is also that of line {lines[name]}. Give each sentence its own."
            raise InputError(problem, path, sentence.line)
        lines[name] = sentence.line
    return sentences


def names_of(sentences: Sequence[Sentence]) -> list[str]:
    """Each sentence's id, or else its position."""
    return [sentence.id or str(position) for position, sentence in enumerate(sentences, 1)]


def system_outputs(path: str | Path, sentences: Sequence[Sentence], source: str | Path) -> list[Item]:
    """Another system's output for each of the sentences that ``source`` holds. A missing one has no text."""
    ids: list[str | None] = [*names_of(sentences)]
    if not any(sentence.id for sentence in sentences) and not {item.id for item in read_items(path)} <= set(ids):
        ids = [None] * len(sentences)  # the file's ids are not positions, so only the order can pair them
    pairing = pair_file(path, ItemIndex(source, ids, [sentence.line for sentence in sentences]))
    if pairing.extra:
        warn(f"{path}: left out {len(pairing.extra):,} graph(s) whose ids {source} lacks.", once=True)
    items = [item or Item("") for item in pairing.partners]
    for item, sentence in zip(items, sentences, strict=True):
        if item.tokens and item.tokens != sentence.tokens:
            problem = f"has other tokens than {source}:{sentence.line}, so its anchors mean other words."
            raise InputError(f"{problem} Give the output for the same tokenised sentences.", path, item.line)
        if item.unanswered and repair_camr(item, sentence.tokens).graph is None:
            raise withheld(item.unanswered, path, item.line, "vote")
    readings = (repair_camr(item, sentence.tokens) for item, sentence in zip(items, sentences, strict=True))
    graphs = [reading.graph for reading in readings if reading.graph]
    if not graphs:
        raise InputError("holds no CAMR graph. Give CAMR text, linear graphs or tuples.", path)
    # Tuples carry no tokens, so this is the only sign of output for another test set.
    chinese = sum(is_chinese(node.concept) for graph in graphs for node in graph.nodes)
    if chinese >= _ENOUGH_TO_JUDGE and sum(len(ungrounded(graph)) for graph in graphs) > chinese / 2:
        problem = f"seems to be for other sentences than {source}: most of its concepts are not in them."
        mend = worded(shell="`srllm check --fix`", python="`srllm.check`")
        raise InputError(f"{problem} Give the right file, or mend this one with {mend}.", path)
    return items


def graph_as_text(graph: CamrGraph | None, sentence: Sentence, position: int, to: Target, problem: str | None) -> str:
    """One sentence's part of a file, counting from 1. A missing graph keeps its place."""
    metadata = {"id": sentence.id or str(position), "wid": write_tokens(sentence.tokens)}
    item = Item("", metadata | ({"error": problem} if problem else {}))
    text = camr_text(graph and replace(graph, tokens=sentence.tokens), item, position, to)
    return HEADER + text if to == "tuples" and position == 1 else text


def writable(parse: CamrParse) -> CamrParse:
    """A model may answer in tuples, whose graphs do not all have a bracketed form."""
    try:
        if parse.graph:
            write_linear(parse.graph)
    except InputError as error:
        return replace(parse, graph=None, repairs=(), problem=error.problem)
    return parse


def parse_as_row(parse: CamrParse, sentence: Sentence, position: int) -> str:
    row = {
        "id": sentence.id or str(position),
        "tokens": sentence.tokens,
        "camr": parse.graph and write_linear(parse.graph),
        "error": parse.problem,
        "repairs": [str(repair) for repair in parse.repairs],
        "cut_off": parse.finish == "length",
        "output": parse.output,
    }
    return json.dumps(row, ensure_ascii=False) + "\n"


@dataclass(frozen=True, slots=True)
class Draft:
    """``text`` is the linear form of ``graph``. Output that cannot be read stays as it came, with one finding."""

    tokens: tuple[str, ...]
    text: str
    graph: CamrGraph | None
    #: What was found in the output, whether or not ``graph`` still has it.
    findings: tuple[Finding, ...]

    @property
    def unsettled(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if not finding.settled)


def checked_draft(output: str, reading: Reading[CamrGraph], tokens: Sequence[str], lexicon: Lexicon | None) -> Draft:
    """Do to the ``reading`` of an ``output`` what ``srllm check --fix`` does."""
    problem = reading.problem or ""
    if reading.graph is not None:
        checked = check_camr(reading.graph, lexicon)
        findings = from_repairs(reading.repairs) + checked.findings
        try:
            return Draft(tuple(tokens), write_linear(checked.graph), checked.graph, findings)
        except InputError as error:  # tuples can hold a graph that is too deep to write
            problem = error.problem
    return Draft(tuple(tokens), output.strip(), None, (Finding("unreadable", problem.rstrip(".")),))


def _input_problem(tokens: Sequence[str]) -> str | None:
    """A heading such as "II" is parsed, but a sentence of another language would only give nonsense."""
    if not any(tokens):
        return "the sentence is empty."
    is_foreign = not is_chinese("".join(tokens)) and sum(any(map(str.isalpha, token)) for token in tokens) >= 2
    return "the sentence is not Chinese." if is_foreign else None

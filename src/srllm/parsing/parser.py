"""From raw text to a structure: by spaCy, a checkpoint that was trained to parse, or a chat model shown examples."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol

from pydantic import BeforeValidator, Field, SerializerFunctionWrapHandler, model_serializer

from srllm.core.config import load_yaml
from srllm.core.errors import InputError, option
from srllm.core.reading import chunks, digest, read_text, well_formed
from srllm.core.templates import render
from srllm.models.base import Conversation, Decoding, Message, Model, Reply, Request
from srllm.models.cache import Store, knows_amr_natively, trained_task
from srllm.models.config import LocalSpec, LongDecoding, ModelSection, ModelSpec, model_spec
from srllm.models.loading import open_model
from srllm.parsing import published
from srllm.parsing.alignment import align_words, tokenize
from srllm.parsing.language import english_problem, script_problem
from srllm.parsing.phrase_structure import Token
from srllm.parsing.sentence_replies import split_sentences
from srllm.parsing.spacy_parser import MAX_CHARACTERS, SpacyParser
from srllm.parsing.triggers import FUNCTION_WORDS
from srllm.parsing.word_forms import lemmas
from srllm.structures.amr.codec import read_amr, repair_amr, write_amr
from srllm.structures.dep.structure import Arc, write_arcs
from srllm.structures.fol import from_amr
from srllm.structures.fol.codec import write_formula
from srllm.structures.items import UNANSWERED
from srllm.structures.pst.codec import write_tree
from srllm.structures.registry import STRUCTURES
from srllm.structures.words import stems, words

MAX_EXAMPLES = 3
_FOLDER = Path(__file__).parent / "prompts"
AMRBART_PARSER = "xfbai/AMRBART-large-finetuned-AMR3.0-AMRParsing-v2"
#: What any AMR parser makes.
_FROM_AMR = ("amr", "fol")
#: What spaCy makes.
BY_SPACY = ("pst", "dep")
#: A greedy model that is corrected tends to repeat itself.
_RETRY_TEMPERATURE = 0.7
_TEXTS_AT_ONCE = 1024
#: Colour codes and control characters.
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f]")


@dataclass(frozen=True)
class Prompt:
    structure: str
    instruction: str
    #: Each example's structure, by its text.
    examples: Mapping[str, str]
    #: A fine-tuned model has never been corrected, so it is sampled again instead.
    takes_corrections: bool

    def ask(self, text: str) -> Conversation:
        return with_examples(self.instruction, self.examples, text)

    def ask_again(self, text: str, reply: str, problem: str) -> Conversation:
        if not (self.takes_corrections and reply):
            return self.ask(text)
        correction = render(_FOLDER / "correction.jinja", problem=problem, text=text)
        return [*self.ask(text), {"role": "assistant", "content": reply}, {"role": "user", "content": correction}]

    def read(self, text: str, reply: str) -> tuple[str, bool]:
        """The structure in a reply, and whether it had to be repaired.

        Raises :class:`InputError`, with a problem that is fit to show the model.
        """
        kind = STRUCTURES[self.structure]
        found, repaired = (
            kind.repair(reply) if kind.repair and not self.takes_corrections else (kind.extract(reply), False)
        )
        (kind.check_against_text or self._check_subject)(text, found)
        return found, repaired

    def _check_subject(self, text: str, found: str) -> None:
        """Graphs and formulas may reword freely, so only one that is plainly about something else is refused."""
        of_text, of_found = stems(text), stems(found)
        for example, structure in self.examples.items():
            borrowed = (stems(example) & stems(structure) & of_found) - of_text
            if len(borrowed) >= 2 or (found == structure and words(text) != words(example)):
                raise InputError("the reply copies an example. Use the words of the last text only.")
        roots = {form for word in words(text) for form in lemmas(word)} - FUNCTION_WORDS
        if len(of_text) >= 3 and not (of_text & of_found or roots & set(words(found))):
            raise InputError("the reply shares no word with the text. Name things as the text does.")


def with_examples(instruction: str, examples: Mapping[str, str], question: str) -> list[Message]:
    """The instruction if there is one, each example with its answer as two turns, and then the question."""
    messages: list[Message] = [{"role": "system", "content": instruction}] if instruction else []
    for example, answer in examples.items():
        messages += [{"role": "user", "content": example}, {"role": "assistant", "content": answer}]
    return [*messages, {"role": "user", "content": question}]


def few_shot_prompt(structure: str, count: int) -> Prompt:
    prompts = load_yaml(read_text(STRUCTURES[structure].prompts))
    shown = prompts["examples"][:count]
    examples = {example["text"]: STRUCTURES[structure].normalise(example["structure"]) for example in shown}
    return Prompt(structure, prompts["instruction"], examples, takes_corrections=True)


def trained_prompt(structure: str, instruction: str) -> Prompt:
    return Prompt(structure, instruction, {}, takes_corrections=False)


class ParserConfig(ModelSection):
    """What makes a text's structure. A model's name alone stands for ``model``."""

    #: ``spacy``, a trained parser or a chat model. By default it is spaCy for ``pst`` and ``dep``, and AMRBART for
    #: ``amr`` and ``fol``.
    model: Annotated[
        Literal["spacy"] | ModelSpec | None,
        BeforeValidator(lambda name: name if name in (None, "spacy") else model_spec(name)),
    ] = None
    #: Worked examples in a chat model's prompt.
    examples: int = Field(default=MAX_EXAMPLES, ge=0, le=MAX_EXAMPLES)
    #: For a checkpoint that was fine-tuned to parse: its system message, or "" for none. It gets no examples.
    instruction: str | None = None
    #: Further attempts after a reply that is not a valid structure.
    retries: int = Field(default=2, ge=0)
    #: How a language model writes the structure.
    decoding: LongDecoding = LongDecoding()
    #: For amr: give each node its word, as a mark ``~e.N``.
    alignments: bool = False

    @model_serializer(mode="wrap")
    def _as_first_released(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Stored fingerprints hash these settings, and have no ``alignments``."""
        return {key: value for key, value in dump(self).items() if value or key != "alignments"}

    def model_for(self, structure: str) -> Literal["spacy"] | ModelSpec:
        return self.model or (LocalSpec(model_name_or_path=AMRBART_PARSER) if structure in _FROM_AMR else "spacy")


@dataclass(frozen=True, slots=True)
class Parse:
    """A text's structure, in the form of ``Kind.normalise``, or else the reason that it has none."""

    structure: str | None
    problem: str | None = None
    repaired: bool = False
    #: The server did not answer, so it is worth asking again.
    failed: bool = False
    #: The words that a graph's ``~e.N`` marks count, if it has any.
    tokens: tuple[str, ...] = ()


class _Engine(Protocol):
    """One way of parsing. It is given texts that are distinct and not blank, and sees to its own caching."""

    #: What it makes.
    structure: str

    @property
    def fingerprint(self) -> str: ...

    def language_problem(self, text: str) -> str | None: ...

    def parse(self, texts: Sequence[str], advance: Callable[[int], None]) -> list[Parse]: ...


class Parser:
    """Open one, and call :meth:`parse` on as many chunks as there are. No weights load while the cache suffices."""

    def __init__(self, structure: str, config: ParserConfig) -> None:
        if problem := parser_problem(structure, config):
            raise InputError(problem)
        model = config.model_for(structure)
        engine: _Engine = _Rules(structure) if model == "spacy" else _Chat(structure, model, config)
        self._engine = engine if engine.structure == structure else _Logic(engine)

    @property
    def fingerprint(self) -> str:
        """Differs between any two parsers that may give different structures."""
        return self._engine.fingerprint

    def parse(self, texts: Sequence[str], advance: Callable[[int], None] = lambda count: None) -> list[Parse]:
        """One result for each text. ``advance`` is called with numbers of finished texts, which add up to them all."""
        tidy = [" ".join(_UNPRINTABLE.sub(" ", well_formed(text)).split()) for text in texts]
        problems = {text: self._engine.language_problem(text) if text else "the text is empty." for text in tidy}
        distinct = [text for text, problem in problems.items() if not problem]
        parses = {text: Parse(None, problem) for text, problem in problems.items() if problem}
        for chunk in chunks(distinct, _TEXTS_AT_ONCE):
            parses.update(zip(chunk, self._engine.parse(chunk, advance), strict=True))
        advance(len(tidy) - len(distinct))
        return [parses[text] for text in tidy]


def parser_problem(structure: str, config: ParserConfig) -> str | None:
    """Why this parser cannot make this structure, if that can be told without opening it."""
    if structure not in STRUCTURES:
        return STRUCTURES.unknown(structure)
    is_spacy = config.model_for(structure) == "spacy"
    if is_spacy and structure not in BY_SPACY:
        fix = f"For {structure}, name a model: {option('model')}, or data.parser in a recipe."
        return f"spaCy makes only pst and dep. {fix}"
    if is_spacy and config.instruction is not None:
        return f"spaCy takes no instruction. Name the fine-tuned model: {option('model')}, or data.parser in a recipe."
    return None


class _Rules:
    language_problem = staticmethod(english_problem)

    def __init__(self, structure: str) -> None:
        self.structure, self._spacy = structure, SpacyParser()
        self._store = Store("trees")
        self.fingerprint = self._spacy.fingerprint if structure == "pst" else digest(self._spacy.fingerprint, structure)

    def _written(self, texts: Iterable[str]) -> Iterator[str]:
        if self.structure == "pst":
            return ("\n".join(map(write_tree, trees or ())) for trees in self._spacy.trees(texts))
        return ("\n".join(map(_dependencies, found or ())) for found in self._spacy.parses(texts))

    def parse(self, texts: Sequence[str], advance: Callable[[int], None]) -> list[Parse]:
        keys = {digest(self.fingerprint, text): text for text in texts}
        found = self._store.get(keys)
        if missing := {key: text for key, text in keys.items() if key not in found}:
            found.update(zip(missing, self._written(missing.values()), strict=True))
            self._store.put({key: found[key] for key in missing})
        advance(len(texts))
        problem = f"the text is nested too deeply, or has over {MAX_CHARACTERS:,} characters. Split it."
        return [Parse(found[key]) if found[key] else Parse(None, problem) for key in keys]


def _dependencies(tokens: Sequence[Token]) -> str:
    heads = (0 if token.head == at else token.head + 1 for at, token in enumerate(tokens))
    pairs = enumerate(zip(tokens, heads, strict=True), 1)
    return write_arcs([Arc(at, token.text, token.relation.lower() or "dep", head) for at, (token, head) in pairs])


class _Logic:
    """Formulas from the graphs of an AMR parser."""

    structure = "fol"

    def __init__(self, graphs: _Engine) -> None:
        self._graphs = graphs

    @property
    def fingerprint(self) -> str:
        return digest(self._graphs.fingerprint, self.structure, from_amr.RULES)

    def language_problem(self, text: str) -> str | None:
        return self._graphs.language_problem(text)

    def parse(self, texts: Sequence[str], advance: Callable[[int], None]) -> list[Parse]:
        return [self._translated(parse) for parse in self._graphs.parse(texts, advance)]

    def _translated(self, parse: Parse) -> Parse:
        if parse.structure is None:
            return parse
        formulas = (from_amr.graph_formula(read_amr(graph)) for graph in parse.structure.split("\n"))
        try:
            return replace(parse, structure=STRUCTURES["fol"].normalise("\n".join(map(write_formula, formulas))))
        except InputError:
            return Parse(None, "the text's graph is too large to be one formula. Split the text.")


class _Chat:
    """Every request is a function of the text and the replies before it, so the cache of replies covers retries."""

    def __init__(self, structure: str, spec: ModelSpec, config: ParserConfig) -> None:
        self._config = config
        self._name = spec.model_name_or_path if isinstance(spec, LocalSpec) else spec.name
        with published.naming_other_routes("parser", is_default=self._name == AMRBART_PARSER):
            self._model: Model = open_model(spec)
        self._prompt = _prompt_for(structure, self._model, config)
        self.structure = self._prompt.structure
        self._aligns = config.alignments and structure == "amr"
        self._scripts = trained_task(self._model, f"parse_{self.structure}").get("scripts")
        # Whoever gives an instruction has tuned the checkpoint, perhaps on another language.
        self._is_published = config.instruction is None and published.is_published(self._model)
        self._is_trusted = not self._is_published

    @property
    def fingerprint(self) -> str:
        return digest(self._model.fingerprint, self._prompt.ask(""), self._config.model_dump(exclude={"model"}))

    def language_problem(self, text: str) -> str | None:
        """Our own checkpoints list the scripts that they were trained on, and published ones know only English."""
        if self._scripts:
            return script_problem(text, self._scripts)
        return english_problem(text) if self._is_published else None

    def parse(self, texts: Sequence[str], advance: Callable[[int], None]) -> list[Parse]:
        if not self._is_trusted:
            published.try_parser(self._name, self._on_trial)
            self._is_trusted = True
        parses: dict[str, Parse] = {}
        asking = {text: self._prompt.ask(text) for text in texts}
        for attempt in range(self._config.retries + 1):
            asking = self._attempt(attempt, asking, parses, advance)
            if not asking:
                break
        return [parses[text] for text in texts]

    def _on_trial(self, texts: Sequence[str], decoding: Decoding) -> list[str | None]:
        with published.naming_other_routes("parser", is_default=self._name == AMRBART_PARSER):
            replies = self._model.generate([Request(self._prompt.ask(text)) for text in texts], decoding)
        return [self._read(text, reply).structure for text, reply in zip(texts, replies, strict=True)]

    def _attempt(
        self, attempt: int, asking: dict[str, Conversation], parses: dict[str, Parse], advance: Callable[[int], None]
    ) -> dict[str, Conversation]:
        """Record each text's outcome in ``parses``, and return what to ask next."""
        texts, again = list(asking), dict[str, Conversation]()

        def judge(position: int, reply: Reply) -> None:
            text = texts[position]
            parses[text] = parse = self._read(text, reply)
            if parse.problem and reply.finish in ("stop", "length") and attempt < self._config.retries:
                again[text] = self._prompt.ask_again(text, reply.text, parse.problem)
                return
            if parse.problem and reply.finish == "stop":
                *fault, advice = split_sentences(parse.problem)  # it is for the model, and the user needs none
                parses[text] = replace(parse, problem=" ".join(fault) or advice)
            advance(1)

        decoding = self._config.decoding
        if attempt:
            decoding = decoding.model_copy(update={"temperature": max(decoding.temperature, _RETRY_TEMPERATURE)})
        self._model.generate([Request(asking[text], seed=attempt) for text in texts], decoding, judge)
        return {text: again[text] for text in texts if text in again}

    def _read(self, text: str, reply: Reply) -> Parse:
        if reply.finish == "length":  # what there is may read as a structure, but it is only a part
            return Parse(None, f"the reply was cut off at {self._config.decoding.max_new_tokens} tokens.")
        if reply.finish != "stop":
            problem = f"{reply.error or 'the text does not fit the context of the model'}."
            problem = UNANSWERED + problem if reply.is_unanswered else problem
            return Parse(None, problem, failed=reply.finish == "failed")
        try:
            structure, repaired = self._prompt.read(text, reply.text)
        except InputError as error:
            return Parse(None, error.problem)
        parse = Parse(structure, repaired=repaired)
        return self._aligned(parse, text, reply.text) if self._aligns else parse

    def _aligned(self, parse: Parse, text: str, reply: str) -> Parse:
        """An encoder parser marks its nodes itself. A chat model's marks would be guesses."""
        tokens = tokenize(text)
        marked = repair_amr(reply).graph if "~e." in reply and not self._prompt.takes_corrections else None
        tree = marked or align_words([read_amr(STRUCTURES["amr"].joined(parse.structure or ""))], [tokens])[0]
        return replace(parse, structure=write_amr(tree, one_line=True), tokens=tuple(tokens))


def _prompt_for(structure: str, model: Model, config: ParserConfig) -> Prompt:
    """A model that has learnt only AMR is asked for that, even where formulas are wanted."""
    direction = published.amrlib_direction(model)
    if direction == "generate":
        raise InputError("the parser is one of amrlib's generators. Name the folder of one of its parsers.")
    if knows_amr_natively(model) or direction:
        if structure not in _FROM_AMR:
            fix = f"For {structure}, name spacy or a chat model. In a recipe, each structure may have its own parser"
            raise InputError(f"an AMR parser makes only amr and fol. {fix}: `data.parser.{structure}`.")
        return trained_prompt("amr", "")
    if structure == "fol" and trained_task(model, "parse_amr") and not trained_task(model, "parse_fol"):
        structure = "amr"
    if structure == "amr" and trained_task(model, "generate_amr"):
        raise InputError("the parser was trained to put graphs into words. Name one with `data.direction: parse`.")
    instruction = config.instruction
    if instruction is None:
        learnt = [name for name in (*STRUCTURES, "camr") if trained_task(model, f"parse_{name}")]
        if learnt and structure not in learnt:
            raise InputError(
                f"the parser was trained to make {learnt[0]}, not {structure}. "
                f"Use {option('structure', learnt[0])}, or name another model."
            )
        instruction = trained_task(model, f"parse_{structure}").get("instruction")
    return (
        few_shot_prompt(structure, config.examples) if instruction is None else trained_prompt(structure, instruction)
    )

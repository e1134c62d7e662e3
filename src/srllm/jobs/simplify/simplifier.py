"""Running one method of simplifying, AMRS³ or a prompt, with every sentence kept in its place."""

import functools
import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import penman

from srllm.core.config import load_yaml
from srllm.core.errors import InputError, unknown
from srllm.core.reading import digest, read_text
from srllm.core.templates import render
from srllm.jobs.simplify.amrcoc import check_trace, read_trace
from srllm.jobs.simplify.results import (
    METHODS,
    SPLITTING,
    Analysis,
    Simplification,
    SimplifierConfig,
    SubgraphResult,
    analyse,
    entities,
    predicates,
)
from srllm.models.base import Conversation, Decoding, Model, NoModel, Reply, Request
from srllm.models.config import LongDecoding
from srllm.models.loading import require_ready
from srllm.parsing.generator import Generator, Realisation
from srllm.parsing.parser import Parse, Parser
from srllm.parsing.sentence_replies import as_sentence, is_trimmed, sentences_in
from srllm.structures.amr.codec import read_amr, write_amr
from srllm.structures.amr.masking import names
from srllm.structures.amr.subgraphs import Rules
from srllm.structures.english import readable
from srllm.structures.registry import STRUCTURES
from srllm.structures.words import negating_words, stems, words

_FOLDER = Path(__file__).parent / "prompts"
Advance = Callable[[int], None]
_DECODING = LongDecoding()


@dataclass(frozen=True)
class Realised:
    generator: Generator

    @property
    def fingerprint(self) -> str:
        return self.generator.fingerprint

    def steps(self, analyses: Sequence[Analysis]) -> int:
        return sum(len(analysis.subgraphs) for analysis in analyses)

    def rewrite(self, analyses: Sequence[Analysis], advance: Callable[[int], None]) -> list[Simplification]:
        trees = [part.tree for analysis in analyses for part in analysis.subgraphs]
        said = iter(self.generator.realise(trees, advance))
        return [_joined(one, list(itertools.islice(said, len(one.subgraphs)))) for one in analyses]


def _joined(analysis: Analysis, realisations: Sequence[Realisation]) -> Simplification:
    """All of the subgraphs or none, since the sentences of some would pass for the whole meaning."""
    result = analysis.result()
    parts = tuple(_with_text(part, said) for part, said in zip(result.subgraphs, realisations, strict=True))
    result = replace(result, subgraphs=parts)
    failures = [
        f"subgraph {number} of {len(parts)}: {part.problem}" for number, part in enumerate(parts, 1) if part.problem
    ]
    result = result.flagged(
        unrealised=any(part.problem and not part.invented for part in parts),
        failed=any(said.failed for said in realisations),
        name_invented=result.invented,
        name_dropped=result.dropped,
        name_changed=not failures and _has_other_name(analysis),
        doubtful_split=not failures and any(part.under for part in parts),
        trimmed=not failures and any(said.trimmed for said in realisations),
    )
    if failures:
        return replace(result, problem=failures[0])
    return replace(result, sentences=tuple(part.text for part in parts if part.text))


def _has_other_name(analysis: Analysis) -> bool:
    """A parser may misspell a name, which the masks then carry into the output as it is."""
    letters = "".join(words(analysis.source))
    return any(word not in letters for name in names(analysis.tree) for word in words(name))


def _with_text(part: SubgraphResult, said: Realisation) -> SubgraphResult:
    problem = f"the generator wrote {said.invented[0]}, which stands for no name." if said.invented else said.problem
    text = as_sentence(readable(said.text)) if said.text else None
    return replace(part, text=text, problem=problem, dropped=said.dropped, invented=said.invented)


def prompt_for(method: str, analysis: Analysis) -> Conversation:
    """None has a system message, which some chat templates refuse, so the six differ only in what they show."""
    sentence = " ".join(analysis.source.split())
    if method == "vanilla":
        return [{"role": "user", "content": render(_FOLDER / "plain.jinja", sentence=sentence)}]
    if method != "amrcoc":
        content = render(_FOLDER / "aided.jinja", method=method, sentence=sentence, aid=_aid(method, analysis))
        return [{"role": "user", "content": content}]
    shown = example()
    opening = [render(_FOLDER / "amrcoc_program.jinja"), _input(shown["sentence"], read_amr(shown["graph"]))]
    return [
        {"role": "user", "content": "\n\n".join(opening)},
        {"role": "assistant", "content": render(_FOLDER / "amrcoc_trace.jinja", steps=shown["steps"])},
        {"role": "user", "content": _input(sentence, analysis.tree)},
    ]


@functools.cache
def example() -> dict[str, Any]:
    """AMRCoC's worked example: its ``sentence``, ``graph`` and ``steps``."""
    return load_yaml(read_text(_FOLDER / "amrcoc_example.yaml"))


def _input(sentence: str, tree: penman.Tree) -> str:
    return render(_FOLDER / "amrcoc_input.jinja", sentence=sentence, graph=write_amr(tree, one_line=True))


def _aid(method: str, analysis: Analysis) -> str:
    if method == "amr":
        return write_amr(analysis.tree, one_line=True)
    if method == "subgraphs":
        return "\n".join(write_amr(part.tree, one_line=True) for part in analysis.subgraphs)
    return ", ".join(entities(analysis.tree) if method == "entities" else predicates(analysis.tree)) or "(none)"


@dataclass(frozen=True)
class Prompted:
    method: str
    model: Model
    decoding: Decoding
    seed: int

    @property
    def fingerprint(self) -> str:
        wording = prompt_for(self.method, analyse(example()["sentence"], Parse(example()["graph"]), Rules()))
        return digest(self.model.fingerprint, wording, self.decoding.model_dump(), self.seed)

    def steps(self, analyses: Sequence[Analysis]) -> int:
        return len(analyses)

    def rewrite(self, analyses: Sequence[Analysis], advance: Callable[[int], None]) -> list[Simplification]:
        requests = [Request(prompt_for(self.method, analysis), self.seed) for analysis in analyses]
        replies = self.model.generate(requests, self.decoding, lambda position, reply: advance(1))
        return [self._read(analysis, reply) for analysis, reply in zip(analyses, replies, strict=True)]

    def _read(self, analysis: Analysis, reply: Reply) -> Simplification:
        result, answer = analysis.result(), reply.text
        if reply.finish not in ("stop", "length"):
            reason = (reply.error or "the prompt does not fit the context of the model").rstrip(".")
            return _unanswered(result, f"there is no reply: {reason}.").flagged(failed=reply.finish == "failed")
        result = replace(result, reply=reply.text)
        if self.method == "amrcoc":
            trace = read_trace(reply.text)
            printed = "\n".join(step.text for step in trace.steps if step.text)
            answer = (trace.output or "").strip() or printed or answer
            with suppress(InputError):  # a graph too large to align goes unchecked
                parts = [part.tree for part in analysis.subgraphs]
                result = replace(result, checks=check_trace(trace, analysis.tree, parts))
        if reply.finish == "length":  # what there is may read well, but it is only a part
            return _unanswered(result, f"the reply was cut off at {self.decoding.max_new_tokens} tokens.")
        sentences = sentences_in(answer, analysis.source)
        if problem := self._fault(sentences, analysis.source):
            return _unanswered(result, problem)
        return replace(result, sentences=tuple(sentences)).flagged(trimmed=is_trimmed(answer, sentences))

    def _fault(self, sentences: Sequence[str], source: str) -> str | None:
        """A model may reword freely, so only what is plainly no rewording of the source is refused."""
        if not sentences:
            return "the reply holds no sentence."
        text, own = " ".join(sentences), stems(source)
        if self.method == "amrcoc":
            added = set(words(text)) - set(words(source))
            if any(set(words(name)) <= added for name in STRUCTURES["amr"].facts(example()["graph"]).names):
                return "the reply copies the example in the prompt."
        if len(own) >= 3 and not own & stems(text):
            return "the reply shares no word with the sentence."
        return None


def _unanswered(result: Simplification, problem: str) -> Simplification:
    return replace(result, problem=problem).flagged(unanswered=True)


class _Rewriter(Protocol):
    """The stage that writes the new sentences. It is given no sentence that is blank or could not be parsed."""

    @property
    def fingerprint(self) -> str: ...

    def steps(self, analyses: Sequence[Analysis]) -> int:
        """What the calls of ``advance`` will add up to."""

    def rewrite(self, analyses: Sequence[Analysis], advance: Advance) -> list[Simplification]: ...


class Simplifier:
    """Open one, and call :meth:`simplify` on as many chunks as there are.

    ``model``, ``decoding`` and ``seed`` are for the prompts. With ``has_graphs`` no parser is opened, and each call
    brings its sentences' graphs.
    """

    def __init__(
        self,
        method: str,
        config: SimplifierConfig,
        model: Model | None = None,
        decoding: Decoding = _DECODING,
        seed: int = 0,
        *,
        has_graphs: bool = False,
    ) -> None:
        if method not in METHODS:
            raise InputError(unknown("method", method, METHODS))
        self._method, self._rules = method, config.rules if method in SPLITTING else None
        self._parser = None
        if method != "vanilla" and not has_graphs:
            require_ready(config.parser.model_for("amr"))
            self._parser = Parser("amr", config.parser)
        self._rewriter: _Rewriter
        if method == "amrs3":
            require_ready(config.generator.model)
            self._rewriter = Realised(Generator(config.generator))
        elif model is None or isinstance(model, NoModel):
            raise InputError(f"the method {method} prompts a chat model. Name one: --model, or `model` in a recipe.")
        else:
            self._rewriter = Prompted(method, model, decoding, seed)

    @property
    def fingerprint(self) -> str:
        """Differs between any two simplifiers that may give different results. Unused settings do not count."""
        return digest(self._method, self._parser and self._parser.fingerprint, self._rules, self._rewriter.fingerprint)

    def simplify(
        self, sentences: Sequence[str], advance: Advance = lambda count: None, graphs: Sequence[Parse] = ()
    ) -> list[Simplification]:
        """One result for each sentence. ``advance`` is called with numbers that add up to the sentences."""
        for_parsing = len(sentences) // 2 if self._parser else 0
        if self._parser:
            graphs = self._parser.parse(sentences, _paced(advance, for_parsing, len(sentences)))
        if self._method == "vanilla":
            analyses = [Analysis(sentence) for sentence in sentences]
        else:
            analyses = [analyse(text, graph, self._rules) for text, graph in zip(sentences, graphs, strict=True)]
        workable = [analysis for analysis in analyses if analysis.is_workable]
        paced = _paced(advance, len(sentences) - for_parsing, self._rewriter.steps(workable))
        rewritten = iter(self._rewriter.rewrite(workable, paced) if workable else ())
        results = (next(rewritten) if analysis.is_workable else analysis.result() for analysis in analyses)
        return [
            one.flagged(negation_dropped=negating_words(one.source) and not negating_words(one.text)) for one in results
        ]


def _paced(advance: Advance, due: int, steps: int) -> Advance:
    """Turn a stage's ``steps`` into calls of ``advance`` that add up to ``due``."""
    done = 0

    def step(count: int) -> None:
        nonlocal done
        before, done = done, done + count
        advance(done * due // steps - before * due // steps if steps else 0)

    if not steps:
        advance(due)
    return step

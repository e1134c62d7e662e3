"""Running one method of simplifying, with every sentence kept in its place."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from srllm.core.errors import InputError, option, unknown
from srllm.core.reading import digest
from srllm.jobs.simplify.copying import GraphJudge
from srllm.jobs.simplify.entailment import Entailment
from srllm.jobs.simplify.guard import faults, repeats_itself
from srllm.jobs.simplify.prompted import Prompted
from srllm.jobs.simplify.results import (
    GRAPHLESS,
    METHODS,
    SPLITTING,
    Analysis,
    Simplification,
    SimplifierConfig,
    SubgraphResult,
    analyse,
)
from srllm.jobs.simplify.splitting.splitter import Judge, Splitter, by_syntax
from srllm.models.base import Decoding, Model, NoModel
from srllm.models.config import LongDecoding
from srllm.models.loading import require_ready
from srllm.parsing.generator import Generator, Realisation
from srllm.parsing.language import english_problem
from srllm.parsing.parser import Parse, Parser
from srllm.parsing.sentence_replies import as_sentence, split_sentences
from srllm.structures.amr.masking import names
from srllm.structures.english import readable
from srllm.structures.words import words

Advance = Callable[[int], None]
_DECODING = LongDecoding()
#: Each batch is as large as all before it, so that progress shows at once and later batches keep a model busy.
_FIRST_BATCH, _LARGEST_BATCH = 8, 512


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


@dataclass(frozen=True)
class OwnWords:
    """Cuts a sentence where its syntax allows, and where its graph agrees if it has one."""

    splitter: Splitter

    @property
    def fingerprint(self) -> str:
        return self.splitter.fingerprint

    def steps(self, analyses: Sequence[Analysis]) -> int:
        return len(analyses)

    def rewrite(self, analyses: Sequence[Analysis], advance: Advance) -> list[Simplification]:
        texts = [readable(analysis.source) for analysis in analyses]
        judges: list[Judge] = [
            by_syntax if one.tree is None else GraphJudge(text, one.tree, one.subgraphs)
            for one, text in zip(analyses, texts, strict=True)
        ]
        results = []
        for analysis, text, sentences in zip(analyses, texts, self.splitter.split(texts, judges), strict=True):
            kept = split_sentences(analysis.source.strip()) if " ".join(sentences) == text else sentences
            results.append(replace(analysis.result(), sentences=tuple(kept)))
        advance(len(analyses))
        return results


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
        self._guard, self._done = config.guard, 0
        self._entailment = Entailment(config.entailment) if config.entailment else None
        self._parser = None
        if method not in GRAPHLESS and not has_graphs:
            self._parser = Parser("amr", config.parser)
            require_ready(config.parser.model_for("amr"))
        self._rewriter: _Rewriter
        if method == "syntax" or (method == "amrs3" and config.realiser == "copy"):
            self._rewriter = OwnWords(Splitter())
        elif method == "amrs3":
            self._rewriter = Realised(Generator(config.generator))
            require_ready(config.generator.model)
        elif model is None or isinstance(model, NoModel):
            raise InputError(
                f"the method {method} prompts a chat model. Name one: {option('model')}, also in a recipe."
            )
        else:
            self._rewriter = Prompted(method, model, decoding, seed)

    @property
    def fingerprint(self) -> str:
        """Differs between any two simplifiers that may give different results. Unused settings do not count."""
        own = digest(self._method, self._parser and self._parser.fingerprint, self._rules, self._rewriter.fingerprint)
        checks = (self._guard, self._entailment and self._entailment.fingerprint)
        return digest(own, checks) if any(checks) else own

    def simplify(
        self, sentences: Sequence[str], advance: Advance = lambda count: None, graphs: Sequence[Parse] = ()
    ) -> list[Simplification]:
        """One result for each sentence. ``advance`` is called with numbers that add up to the sentences."""
        results: list[Simplification] = []
        while len(results) < len(sentences):
            size = min(max(self._done, _FIRST_BATCH), _LARGEST_BATCH)
            batch = slice(len(results), len(results) + size)
            results += self._checked(self._rewritten(sentences[batch], advance, graphs[batch]))
            self._done += size
        return results

    def _rewritten(self, sentences: Sequence[str], advance: Advance, graphs: Sequence[Parse]) -> list[Simplification]:
        for_parsing = len(sentences) // 2 if self._parser else 0
        if self._parser:
            graphs = self._parser.parse(sentences, _paced(advance, for_parsing, len(sentences)))
        if self._method in GRAPHLESS:
            analyses = [Analysis(text, problem=self._language_problem(text)) for text in sentences]
        else:
            analyses = [analyse(text, graph, self._rules) for text, graph in zip(sentences, graphs, strict=True)]
        workable = [analysis for analysis in analyses if analysis.is_workable]
        paced = _paced(advance, len(sentences) - for_parsing, self._rewriter.steps(workable))
        rewritten = iter(self._rewriter.rewrite(workable, paced) if workable else ())
        return [next(rewritten) if analysis.is_workable else analysis.result() for analysis in analyses]

    def _language_problem(self, text: str) -> str | None:
        return english_problem(text) if self._method == "syntax" and text.strip() else None

    def _checked(self, results: list[Simplification]) -> list[Simplification]:
        """Flag each result, and with the guard on, give back the source of one that lost or invented a fact."""
        changed = [at for at, one in enumerate(results) if one.sentences and one.text != one.source]
        found = {at: faults(results[at].source, results[at].sentences) for at in changed}
        if self._entailment:
            sound = [at for at in changed if not found[at]]
            doubts = self._entailment.doubts([(results[at].source, results[at].text) for at in sound])
            found |= {at: {"not_entailed": doubt} for at, doubt in zip(sound, doubts, strict=True) if doubt}
        checked = []
        for at, result in enumerate(results):
            problems = found.get(at, {})
            result = result.flagged(
                **problems,
                repetitive=at in found and repeats_itself(result.sentences, result.source),
                unsplit=0 < len(result.sentences) <= len(list(split_sentences(result.source))),
            )
            if problems and self._guard:
                result = replace(result, sentences=(), rejected=result.sentences, problem=next(iter(problems.values())))
            checked.append(result)
        return checked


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

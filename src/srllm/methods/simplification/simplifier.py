"""Running one method: opening the models that it needs, and keeping every sentence in its place."""

from collections.abc import Callable, Sequence
from typing import Protocol

from srllm.core.digest import digest
from srllm.core.errors import InputError, unknown
from srllm.methods.model_section import LongDecoding
from srllm.methods.parsing import Parse, Parser
from srllm.methods.realisation import Realiser
from srllm.methods.simplification.amrs3 import Realised
from srllm.methods.simplification.analysis import Analysis, analyse
from srllm.methods.simplification.config import METHODS, SPLITTING, SimplifierConfig
from srllm.methods.simplification.prompted import Prompted
from srllm.methods.simplification.results import Simplification
from srllm.methods.wording import negating_words
from srllm.models.base import Decoding, Model, NoModel
from srllm.models.spec import require_ready

Advance = Callable[[int], None]

_DECODING = LongDecoding()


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
            self._rewriter = Realised(Realiser(config.generator))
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

"""The last stage of AMRS³: each subgraph becomes a sentence."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from srllm.methods.realisation import Realisation, Realiser
from srllm.methods.sentence_replies import as_sentence
from srllm.methods.simplification.analysis import Analysis
from srllm.methods.simplification.results import Part, Simplification
from srllm.methods.wording import words
from srllm.structures.amr.masking import names
from srllm.structures.spelling import readable


@dataclass(frozen=True)
class Realised:
    realiser: Realiser

    @property
    def fingerprint(self) -> str:
        return self.realiser.fingerprint

    def steps(self, analyses: Sequence[Analysis]) -> int:
        return sum(len(analysis.subgraphs) for analysis in analyses)

    def rewrite(self, analyses: Sequence[Analysis], advance: Callable[[int], None]) -> list[Simplification]:
        trees = [part.tree for analysis in analyses for part in analysis.subgraphs]
        said = iter(self.realiser.realise(trees, advance))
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


def _with_text(part: Part, said: Realisation) -> Part:
    problem = f"the generator wrote {said.invented[0]}, which stands for no name." if said.invented else said.problem
    text = as_sentence(readable(said.text)) if said.text else None
    return replace(part, text=text, problem=problem, dropped=said.dropped, invented=said.invented)

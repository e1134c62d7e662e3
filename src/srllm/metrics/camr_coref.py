"""Scores of coreference chains: labelled and unlabelled mentions, MUC, B-cubed, CEAF-e and CoNLL F1."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from srllm.core.errors import InputError, option
from srllm.core.logging import warn
from srllm.core.package import VERSION
from srllm.core.tables import holds_records, read_table
from srllm.metrics.base import PAIRING_OPTIONS, OtherFiles, check_options, paired_texts, system_files, under_against
from srllm.metrics.graph import Problem, Status
from srllm.metrics.significance import Array, Score, bootstrap_interval, paired_test
from srllm.structures.columns import Contents, Role, choose_column
from srllm.structures.coref.chains import Chain, ChainReading, Place, is_unlabelled, read_chains, repair_chains
from srllm.structures.coref.files import document_key, read_chain_file
from srllm.structures.items import withheld
from srllm.structures.pairing import is_offset, pairing_advice
from srllm.structures.repairs import quoted

TRIPLES = ("labelled", "unlabelled")
CONLL = ("muc", "b_cubed", "ceaf_e")
#: Each has four counts: the numerator and the denominator of precision, then those of recall.
FAMILIES = (*TRIPLES, *CONLL)
PARTS = ("precision", "recall", "f1")
_FIRST_AVERAGE = 4 * len(FAMILIES)
HEADLINES = ("labelled_f1", "unlabelled_f1", "conll_f1")
_STATUSES: tuple[Status, ...] = ("unreadable", "repaired", "missing", "extra")
_SIGNATURE = f"camr_coref|triple:label,sentence,variable|conll:pradhan-2014|official:no|srllm:{VERSION}"
_CHAINS = Contents("chains", ["chains"], lambda cell: bool(repair_chains(cell).chains))
_LIST_OPTIONS = ("per_item", "interval", "against", "keep_pairs")
_Gold = dict[str, list[Chain]]


@dataclass(frozen=True, slots=True)
class ScoredDocument:
    """What a report shows of one document. ``counts`` are those of :func:`document_counts`."""

    id: str
    gold: list[Chain]
    predicted: list[Chain]
    counts: list[float]


def document_counts(predicted: Sequence[Chain], gold: Sequence[Chain]) -> list[float]:
    """The counts of each family; each kind of triple's P, R and F1 here; and whether there is anything to average."""
    ours, theirs = _labels(predicted), _labels(gold)
    both = ours.keys() & theirs.keys()
    # A node has as many tries as it has gold labels, or else listing it under several would raise the score.
    right = sum(label in theirs[place] for place in both for label in ours[place][: len(theirs[place])])
    counts: list[float] = [right, sum(map(len, ours.values())), right, sum(map(len, theirs.values()))]
    counts += [len(both), len(ours), len(both), len(theirs)]
    counts += _conll_counts(_partition(predicted), _partition(gold))
    own = np.array([counts], float)
    return [
        *counts,
        *(float(_micro(kind, part, own)[0]) for kind in TRIPLES for part in PARTS),
        float(bool(ours or theirs)),
    ]


def shared_mentions(chains: Sequence[Chain]) -> int:
    """How many mentions come again. MUC, B-cubed and CEAF-e count each only where it first stands."""
    return sum(len(chain.mentions) for chain in chains) - len(_partition(chains))


def triple_counts(kind: str, totals: Sequence[float]) -> dict[str, int]:
    start = 4 * FAMILIES.index(kind)
    matched, predicted, _, gold = map(round, totals[start : start + 4])
    return {f"{kind}_matched": matched, f"{kind}_predicted": predicted, f"{kind}_gold": gold}


def _labels(chains: Sequence[Chain]) -> dict[Place, list[str]]:
    """Each node's different labels, in the order in which they stand."""
    labels: dict[Place, list[str]] = {}
    for place, label in dict.fromkeys((one.place, one.label) for chain in chains for one in chain.mentions):
        labels.setdefault(place, []).append(label)
    return labels


def _partition(chains: Sequence[Chain]) -> dict[Place, int]:
    return {mention.place: at for at, chain in reversed(list(enumerate(chains))) for mention in chain.mentions}


def _conll_counts(predicted: dict[Place, int], gold: dict[Place, int]) -> list[float]:
    """As Pradhan et al. (2014) define them for predicted mentions: neither side gains the mentions that it lacks."""
    ours, theirs = Counter(predicted.values()), Counter(gold.values())
    shared = Counter((chain, gold[place]) for place, chain in predicted.items() if place in gold)
    links = shared.total() - len(shared)
    likeness = _best_alignment({(a, b): 2 * size / (ours[a] + theirs[b]) for (a, b), size in shared.items()})
    return [
        *(links, len(predicted) - len(ours), links, len(gold) - len(theirs)),
        *(sum(size**2 / ours[a] for (a, _), size in shared.items()), len(predicted)),
        *(sum(size**2 / theirs[b] for (_, b), size in shared.items()), len(gold)),
        *(likeness, len(ours), likeness, len(theirs)),
    ]


def _best_alignment(likeness: dict[tuple[int, int], float]) -> float:
    """Only chains that share a mention take part."""
    if not likeness:
        return 0.0
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in zip(*likeness, strict=True))
    table = np.zeros((rows.max() + 1, columns.max() + 1))
    table[rows, columns] = list(likeness.values())
    return float(table[linear_sum_assignment(table, maximize=True)].sum())


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)


def _micro(family: str, part: str, totals: Array) -> Array:
    start = 4 * FAMILIES.index(family)
    precision, recall = (_ratio(totals[:, at], totals[:, at + 1]) for at in (start, start + 2))
    return {"precision": precision, "recall": recall, "f1": _ratio(2 * precision * recall, precision + recall)}[part]


def _by_document(kind: str, part: str, totals: Array) -> Array:
    return _ratio(totals[:, _FIRST_AVERAGE + len(PARTS) * TRIPLES.index(kind) + PARTS.index(part)], totals[:, -1])


def _conll(totals: Array) -> Array:
    return np.mean([_micro(family, "f1", totals) for family in CONLL], axis=0)


SCORES: dict[str, Score] = {
    **{f"{family}_{part}": functools.partial(_micro, family, part) for family in FAMILIES for part in PARTS},
    **{f"{kind}_document_{part}": functools.partial(_by_document, kind, part) for kind in TRIPLES for part in PARTS},
    "conll_f1": _conll,
}


@dataclass
class _System:
    """Its chains for each document of the reference."""

    documents: list[list[Chain]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def add(self, name: str, chains: list[Chain], strays: Sequence[tuple[int, str]], path: str | Path | None) -> None:
        self.documents.append(chains)
        if strays:
            line, text = strays[0]
            detail = f"left out {len(strays):,} stretch(es) of text with no mention, such as {quoted(text)}."
            self.problems.append(
                Problem(name, "repaired" if chains else "unreadable", str(InputError(detail, path, line)))
            )


class CamrCoref:
    file_options = (*_LIST_OPTIONS, *PAIRING_OPTIONS)

    def compute(
        self, predictions: Iterable[str | None], references: Iterable[str] | None = None, **options: Any
    ) -> dict[str, Any]:
        """Score strings that each hold one document's chains, in any of their forms. They pair by position."""
        check_options(options, _LIST_OPTIONS)
        texts = paired_texts(predictions=predictions, references=references, against=options.pop("against", None))
        gold = {str(at + 1): _reference(text, at) for at, text in enumerate(texts.pop("references"))}
        return _result(gold, [_system_of_texts(values) for values in texts.values()], **options)

    def compute_files(
        self,
        predictions: str | Path,
        references: str | Path | None = None,
        against: OtherFiles = None,
        by_position: bool = False,
        prediction_column: str | None = None,
        reference_column: str | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Score files of any number of documents, which pair by id unless ``by_position``."""
        if references is None:
            raise InputError("camr_coref needs the gold chains. Give their file after the predictions.")
        gold = _read(references, "reference", reference_column).documents
        if not gold:
            raise InputError("holds no chain. Give the gold chains, or a UMR document.", references)
        if is_unlabelled(chain for chains in gold.values() for chain in chains):
            warn(f"{references} has none of the task's labels, so the labelled scores mean nothing.")
        systems = [
            _system_of_file(_read(path, "prediction", prediction_column), path, gold, references, by_position)
            for path in system_files(predictions, against)
        ]
        return _result(gold, systems, **options)


def _read(path: str | Path, role: Role, named: str | None) -> ChainReading:
    rows = (row.values for row in read_table(path)) if holds_records(path) else ()
    column = choose_column(rows, _CHAINS, role, named, path)
    return read_chain_file(path, reference=role == "reference", column=column)


def _reference(text: str, index: int) -> list[Chain]:
    try:
        reading = read_chains(text)
    except InputError as error:
        raise InputError(f"references[{index}], {error}") from None
    if len(names := list(dict.fromkeys(map(document_key, filter(None, reading.documents))))) > 1:
        raise InputError(f"references[{index}] has the documents {names[0]} and {names[1]}. Give one a string.")
    return reading.chains


def _system_of_texts(texts: Sequence[str]) -> _System:
    system = _System()
    for position, reading in enumerate(map(repair_chains, texts), 1):
        for _, message in reading.unanswered:
            raise withheld(message, f"item {position}", None)
        system.add(str(position), reading.chains, [one for strays in reading.strays.values() for one in strays], None)
    return system


def _system_of_file(
    reading: ChainReading, path: str | Path, gold: _Gold, references: str | Path, by_position: bool
) -> _System:
    for line, message in reading.unanswered:
        raise withheld(message, path, line)
    if not reading.documents and reading.strays:
        line, text = reading.strays[""][0]
        raise InputError(f"{quoted(text)} is no chain, and the file holds none. Give predicted chains.", path, line)
    pair = _partners_by_position if by_position else _partners
    partners, system = pair(reading, gold, path, references), _System()
    for name, chains in gold.items():
        if (partner := partners.get(name)) is not None:
            system.add(name, reading.documents[partner], reading.strays.pop(partner, []), path)
            continue
        system.documents.append([])
        if chains:
            system.problems.append(Problem(name, "missing", f"{path} has no chain for it."))
    paired = set(partners.values())
    extra = [name for name in reading.documents if name not in paired]
    system.problems += [Problem(name, "extra", f"{references} has no such document.") for name in extra]
    if "" not in reading.documents and (strays := reading.strays.get("")):
        detail = f"{path}:{strays[0][0]}: {quoted(strays[0][1])} stands before the first header."
        system.problems.append(Problem("", "extra", detail))
    return system


def _partners_by_position(
    reading: ChainReading, gold: _Gold, path: str | Path, references: str | Path
) -> dict[str, str]:
    if len(reading.documents) != len(gold):
        problem = f"has {len(reading.documents):,} document(s) and {references} has {len(gold):,}."
        raise InputError(f"{problem} Give them the same ids, and leave out {option('by_position')}.", path)
    return dict(zip(gold, reading.documents, strict=True))


def _partners(reading: ChainReading, gold: _Gold, path: str | Path, references: str | Path) -> dict[str, str]:
    """For each gold document that the predictions have, its id there."""
    if len(gold) == len(reading.documents) == 1:
        (ours,), (theirs,) = reading.documents, gold
        if ours and theirs and document_key(ours) != document_key(theirs):
            warn(f"{path} has the document {ours}, and {references} has {theirs}. They are scored as the same.")
        return {theirs: ours}
    names = {document_key(name): name for name in reading.documents}
    partners = {name: names[document_key(name)] for name in gold if document_key(name) in names}
    if names and not partners:
        ours, theirs = (next(iter(documents)) or "one without an id" for documents in (reading.documents, gold))
        problem = f"has none of the documents of {references}: its first is {ours}, and theirs is {theirs}."
        raise InputError(f"{problem} Ids stand in headers such as p0001_r1_entity. {pairing_advice()}", path)
    if is_offset(*([document_key(name).removeprefix("p") for name in side] for side in (reading.documents, gold))):
        raise InputError(f"seems to count its documents from another start than {references}. {pairing_advice()}", path)
    return partners


def _result(
    gold: _Gold, systems: Sequence[_System], per_item: bool = False, interval: bool = False, keep_pairs: bool = False
) -> dict[str, Any]:
    counts = [np.array(list(map(document_counts, system.documents, gold.values()))) for system in systems]
    result, *others = (_summary(own, system, interval) for own, system in zip(counts, systems, strict=True))
    result["gold_repeats"] = sum(map(shared_mentions, gold.values()))
    if per_item:
        result["items"] = [
            {"id": name or "1"} | _scores(row[None], HEADLINES) for name, row in zip(gold, counts[0], strict=True)
        ]
    for other, theirs in zip(others, counts[1:], strict=True):
        other["differences"] = {name: paired_test(counts[0], theirs, SCORES[name]).as_result() for name in HEADLINES}
    if keep_pairs:
        for summary, system, own in zip([result, *others], systems, counts, strict=True):
            names = (name or "1" for name in gold)
            summary["pairs"] = list(map(ScoredDocument, names, gold.values(), system.documents, own.tolist()))
    return result | under_against(others) | {"signature": _SIGNATURE}


def _summary(counts: Array, system: _System, interval: bool) -> dict[str, Any]:
    result = _scores(counts, SCORES)
    if interval:
        result |= {f"{name}_interval": list(bootstrap_interval(counts, SCORES[name])) for name in HEADLINES}
    statuses = Counter(problem.status for problem in system.problems)
    return {
        **result,
        "documents": len(counts),
        **{status: statuses[status] for status in _STATUSES},
        "problems": [problem._asdict() for problem in system.problems],
        "predicted_repeats": sum(map(shared_mentions, system.documents)),
    }


def _scores(counts: Array, names: Iterable[str]) -> dict[str, Any]:
    totals = counts.sum(axis=0, keepdims=True)
    scores = {name: float(SCORES[name](totals)[0]) for name in names}
    return scores | {key: count for kind in TRIPLES for key, count in triple_counts(kind, totals[0].tolist()).items()}


METRIC = CamrCoref()

"""Document coreference: our reading of the CAMRP 2025 scores, beside MUC, B-cubed and CEAF-e."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from srllm.core.console import warn
from srllm.core.errors import InputError
from srllm.core.version import VERSION
from srllm.metrics.arguments import check_options, paired_texts
from srllm.metrics.coref_counts import HEADLINES, SCORES, TRIPLES, document_counts, shared_mentions, triple_counts
from srllm.metrics.graph_results import Problem, Status
from srllm.metrics.intervals import Array, bootstrap_interval, paired_test
from srllm.structures.coref.chain_files import read_chain_file
from srllm.structures.coref.chain_text import ChainReading, read_chains, repair_chains
from srllm.structures.coref.chains import Chain, is_unlabelled
from srllm.structures.coref.document_files import document_key
from srllm.structures.repairs import quoted

_STATUSES: tuple[Status, ...] = ("unreadable", "repaired", "missing", "extra")
_SIGNATURE = f"camr_coref|triple:label,sentence,variable|conll:pradhan-2014|official:no|srllm:{VERSION}"

_Gold = dict[str, list[Chain]]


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
    file_options = ("per_item", "interval", "against")

    def compute(
        self, predictions: Iterable[str | None], references: Iterable[str] | None = None, **options: Any
    ) -> dict[str, Any]:
        """Score strings that each hold one document's chains, in any of their forms. They pair by position."""
        check_options(options, self.file_options)
        texts = paired_texts(predictions=predictions, references=references, against=options.pop("against", None))
        gold = {str(at + 1): _reference(text, at) for at, text in enumerate(texts.pop("references"))}
        return _result(gold, [_system_of_texts(values) for values in texts.values()], **options)

    def compute_files(
        self,
        predictions: str | Path,
        references: str | Path | None = None,
        against: str | Path | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Score files of any number of documents, which pair by id."""
        if references is None:
            raise InputError("camr_coref needs the gold chains. Give their file after the predictions.")
        gold = read_chain_file(references, reference=True).documents
        if not gold:
            raise InputError("holds no chain. Give the gold chains, or a UMR document.", references)
        if is_unlabelled(chain for chains in gold.values() for chain in chains):
            warn(f"{references} has none of the task's labels, so the labelled scores mean nothing.")
        systems = [_system_of_file(path, gold, references) for path in (predictions, against) if path is not None]
        return _result(gold, systems, **options)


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
        system.add(str(position), reading.chains, [one for strays in reading.strays.values() for one in strays], None)
    return system


def _system_of_file(path: str | Path, gold: _Gold, references: str | Path) -> _System:
    reading = read_chain_file(path, reference=False)
    if not reading.documents and reading.strays:
        line, text = reading.strays[""][0]
        raise InputError(f"{quoted(text)} is no chain, and the file holds none. Give predicted chains.", path, line)
    partners, system = _partners(reading, gold, path, references), _System()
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
        raise InputError(f"{problem} Give them the same ids, in headers such as p0001_r1_entity.", path)
    return partners


def _result(gold: _Gold, systems: Sequence[_System], per_item: bool = False, interval: bool = False) -> dict[str, Any]:
    counts = [np.array(list(map(document_counts, system.documents, gold.values()))) for system in systems]
    result, *others = (_summary(own, system, interval) for own, system in zip(counts, systems, strict=True))
    result["gold_repeats"] = sum(map(shared_mentions, gold.values()))
    if per_item:
        result["items"] = [
            {"id": name or "1"} | _scores(row[None], HEADLINES) for name, row in zip(gold, counts[0], strict=True)
        ]
    if others:
        differences = {name: paired_test(counts[0], counts[1], SCORES[name]).as_result() for name in HEADLINES}
        result["against"] = others[0] | {"differences": differences}
    return result | {"signature": _SIGNATURE}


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

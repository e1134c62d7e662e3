"""What Smatch and Align-smatch share: pairing, aligning, counting and summing up."""

import functools
import operator
import statistics
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from srllm.core.errors import InputError, option, unknown
from srllm.core.logging import progress, warn
from srllm.core.package import VERSION
from srllm.core.reading import chunks
from srllm.matching.graph import INSTANCE, TOP, LabelledGraph, Pair, Triples, labelled, supported, with_repeats_crossed
from srllm.matching.solver import TIME_LIMIT, align_all
from srllm.metrics.base import PAIRING_OPTIONS, OtherFiles, check_options, paired_texts, system_files, under_against
from srllm.structures.camr.sentences import read_lengths
from srllm.structures.graph_files import read_items
from srllm.structures.items import Item, as_item, withheld
from srllm.structures.pairing import Pairing, graph_column, pair_file, read_index, sentence_of, sentences_differ
from srllm.structures.repairs import Reading, quoted

Status = Literal["unreadable", "missing", "extra", "skipped", "repaired", "unproven", "mismatched"]
_NOTHING = Triples(labelled(0, (), ()), ())
_NO_ITEM = Item("")


class Counts(NamedTuple):
    """No mapping matches more triples than ``bound``. It equals ``matched`` unless the time limit was reached."""

    matched: int
    predicted: int
    gold: int
    bound: int


class Problem(NamedTuple):
    id: str
    status: Status
    detail: str


class ItemScore(NamedTuple):
    id: str
    counts: Counts
    #: For each part of the breakdown, if that was asked for.
    parts: Mapping[str, Counts]


@dataclass(frozen=True, slots=True)
class ScoredPair:
    """What a report shows of one item. A prediction that is missing or unreadable has no nodes."""

    id: str
    sentence: str
    reference: Item
    prediction: Item | None
    gold: Triples
    predicted: Triples
    #: For each predicted node, the gold node that it was scored as, or ``UNMAPPED``.
    mapping: tuple[int, ...]
    counts: Counts


def summary(counts: Iterable[Counts]) -> dict[str, Any]:
    """Micro-averaged scores. A score with nothing to count is 0."""
    matched, predicted, gold, bound = map(sum, zip(*counts, strict=True))
    return {
        "precision": matched / max(predicted, 1),
        "recall": matched / max(gold, 1),
        "f1": 2 * matched / max(predicted + gold, 1),
        "matched": matched,
        "predicted": predicted,
        "gold": gold,
        "bound": bound,
    }


def macro_f1(counts: Iterable[Counts]) -> float:
    """The mean of the items' own F1, in which a short sentence weighs as much as a long one."""
    return statistics.fmean(2 * one.matched / max(one.predicted + one.gold, 1) for one in counts)


def tally(problems: Sequence[Problem]) -> dict[str, Any]:
    statuses = Counter(problem.status for problem in problems)
    counts = {status: statuses[status] for status in get_args(Status)}
    return {**counts, "problems": [problem._asdict() for problem in problems]}


def item_rows(items: Iterable[ItemScore]) -> list[dict[str, Any]]:
    return [
        {"id": item.id, "matched": item.counts.matched, "predicted": item.counts.predicted, "gold": item.counts.gold}
        for item in items
    ]


def f1_interval(items: Sequence[ItemScore]) -> list[float]:
    from srllm.metrics.significance import bootstrap_interval, f1

    return list(bootstrap_interval([item.counts for item in items], f1))


def comparison(items: Sequence[ItemScore], others: Sequence[ItemScore]) -> dict[str, Any]:
    from srllm.metrics.significance import f1, paired_test

    return paired_test([item.counts for item in items], [item.counts for item in others], f1).as_result()


def triple_rows(predicted: Triples, gold: Triples, mapping: Sequence[int]) -> list[dict[str, str]]:
    """Rows of ``status``, ``predicted`` and ``gold``. Each side spells a triple with its own variables."""
    unmatched = dict(_spelt(gold, range(gold.graph.size)))
    matched, extra = [], []
    for key, text in _spelt(predicted, mapping):
        if key in unmatched:
            matched.append({"status": "matched", "predicted": text, "gold": unmatched.pop(key)})
        else:
            extra.append({"status": "extra", "predicted": text, "gold": ""})
    return matched + [{"status": "missed", "predicted": "", "gold": text} for text in unmatched.values()] + extra


def _spelt(triples: Triples, mapping: Sequence[int]) -> Iterator[tuple[Hashable, str]]:
    """Each triple as it is under the mapping, and as text."""
    concepts = {node: value for node, (role, value) in triples.graph.labels if role == INSTANCE}
    names = [f"{variable}/{concepts[node]}" for node, variable in enumerate(triples.variables)]
    for node, (role, value) in triples.graph.labels:
        text = names[node] if role == INSTANCE else f"{names[node]} :{role.lstrip('/')} {value}".rstrip()
        yield (mapping[node], (role, value)), text
    for source, label, target in triples.graph.edges:
        role = label if isinstance(label, str) else label[0]
        text = f"{names[source]} :top" if role == TOP else f"{names[source]} :{role} {names[target]}"
        yield (mapping[source], label, mapping[target]), text


@dataclass(frozen=True)
class Options:
    """The keywords that ``compute`` and ``compute_files`` share. docs/guides/scoring.md explains them."""

    per_item: bool = False
    breakdown: bool = False
    interval: bool = False
    skip_broken: bool = False
    time_limit: float = TIME_LIMIT
    show: str | None = None
    #: For reports: adds ``pairs``, a :class:`ScoredPair` for each item.
    keep_pairs: bool = False


@dataclass(frozen=True)
class Reference:
    """``id`` is the item's own, or its position from 1. ``length`` is its sentence's, if that was given apart."""

    id: str
    item: Item
    length: int | None

    @functools.cached_property
    def tokens(self) -> tuple[str, ...]:
        return self.item.tokens


class _Attempt(NamedTuple):
    reference: Reference
    item: Item | None
    gold: Triples
    predicted: Triples


@dataclass
class _System:
    pairing: Pairing
    items: list[ItemScore] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    shown: list[dict[str, str]] = field(default_factory=list)
    pairs: list[ScoredPair] = field(default_factory=list)
    #: By file, the predicted relations that were repeats.
    repeats: Counter[str | Path] = field(default_factory=Counter)


@dataclass(frozen=True)
class GraphMetric:
    name: str
    #: Raises :class:`InputError` at any fault.
    read_reference: Callable[[Reference], Triples]
    #: Raises :class:`InputError` only for a graph that is too large to align.
    read_prediction: Callable[[Item, Reference], Reading[Triples]]
    #: A quick way to the triples of a faultless text, where only their count is wanted. It gives None for any other.
    read_plain: Callable[[str, Reference], Triples | None]
    #: What each part of the breakdown keeps of a graph. A part is scored under a mapping of its own.
    parts: Mapping[str, Callable[[LabelledGraph], LabelledGraph]]
    #: The graph that the parts are given.
    parts_from: Callable[[Triples], LabelledGraph] = operator.attrgetter("graph")
    needs_lengths: bool = False
    #: More suit the relaxation, but graphs that are kept waiting make work for the garbage collector.
    items_at_once: int = 80

    @property
    def file_options(self) -> set[str]:
        return {*PAIRING_OPTIONS, *Options.__annotations__, *(["max_len"] if self.needs_lengths else [])}

    def compute(
        self,
        predictions: Iterable[str | None],
        references: Iterable[str],
        *,
        against: Iterable[Any] | None = None,
        lengths: Iterable[int] | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Score lists that have one graph a string, paired by position."""
        texts = paired_texts(references=references, predictions=predictions, against=against)
        gold, *systems = ([as_item(text) for text in column] for column in texts.values())
        if any(_ids_differ(*pair) for items in systems for pair in zip(items, gold, strict=True)):
            warn("lists pair by position, but some predictions have another id than their references.")
        sizes = [None] * len(gold) if lengths is None else self._checked_lengths(lengths, gold)
        listed = (Reference(item.id or str(at + 1), item, sizes[at]) for at, item in enumerate(gold))
        return self._result(listed, [Pairing(items) for items in systems], _options(options))

    def compute_files(
        self,
        predictions: str | Path,
        references: str | Path | None,
        *,
        against: OtherFiles = None,
        by_position: bool = False,
        prediction_column: str | None = None,
        reference_column: str | None = None,
        max_len: str | Path | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Score files in any format. The references are streamed."""
        if references is None:
            raise InputError(f"{self.name} needs references. Name their file after that of the predictions.")
        column = graph_column(references, "reference", reference_column)
        index = read_index(references, column=column)
        pairings = [
            pair_file(path, index, column=graph_column(path, "prediction", prediction_column), by_position=by_position)
            for path in system_files(predictions, against)
        ]
        return self._result(_file_references(references, column, max_len), pairings, _options(options))

    def _checked_lengths(self, lengths: Iterable[int], references: Sequence[Item]) -> Sequence[int | None]:
        if not self.needs_lengths:
            raise InputError(f"{self.name} takes no lengths. Leave them out, or use align_smatch.")
        try:
            sizes = [operator.index(length) for length in lengths]
        except TypeError:
            sizes = []
        if len(sizes) != len(references) or min(sizes) < 0:
            raise InputError(f"lengths must be a list of {len(references):,} whole numbers: each sentence's tokens.")
        return sizes

    def _result(self, references: Iterable[Reference], pairings: list[Pairing], options: Options) -> dict[str, Any]:
        systems = [_System(pairing) for pairing in pairings]
        with progress("Scoring", len(pairings[0].partners)) as advance:
            for chunk in chunks(enumerate(references), self.items_at_once):
                attempts: list[list[_Attempt]] = [[] for _ in systems]
                for position, reference in chunk:
                    if gold := self._gold(reference, position, systems[0].problems, options):
                        for system, own in zip(systems, attempts, strict=True):
                            item = system.pairing.partners[position]
                            predicted = self._predicted(item, reference, system.problems, options)
                            own.append(_Attempt(reference, item, gold, predicted))
                for system, own in zip(systems, attempts, strict=True):
                    self._score(system, own, options)
                advance(len(chunk))
        system, *others = systems
        if not system.items:
            raise InputError(f"every reference is broken. The first: {system.problems[0].detail}")
        result = self._summary(system, options)
        result |= under_against([self._summary(one, options) | comparison(system.items, one.items) for one in others])
        skipping = "|broken:skipped" if options.skip_broken else ""
        settings = f"solver:exact|limit:{options.time_limit:g}s|average:micro|repair:yes{skipping}"
        return result | {"signature": f"{self.name}|{settings}|srllm:{VERSION}"}

    def _gold(self, reference: Reference, position: int, problems: list[Problem], options: Options) -> Triples | None:
        item = reference.item
        if self.needs_lengths and reference.length is None and item.text and not reference.tokens:
            fix = option("max_len" if item.path else "lengths", flag="--max-len FILE")
            problem = f"the reference has no sentence, so its length is unknown. Give {fix}, or add a `# ::wid` line."
            raise InputError(problem, item.path or f"references[{position}]", item.line)
        try:
            return self._plain(item, reference, options) or self.read_reference(reference)
        except InputError as error:
            place = item.path or f"references[{position}]", error.line or item.line
            if options.skip_broken:
                problems.append(Problem(reference.id, "skipped", str(InputError(error.problem, *place))))
                return None
            advice = f"To leave broken references out, give {option('skip_broken', True)}."
            raise InputError(f"{error.problem} {advice}", *place) from None

    def _score(self, system: _System, attempts: Sequence[_Attempt], options: Options) -> None:
        """The pairs are aligned together, which is several times as fast as one by one."""
        pairs = [(attempt.predicted.graph, attempt.gold.graph) for attempt in attempts]
        alignments = align_all(pairs, options.time_limit)
        parts: dict[str, list[Counts]] = {}
        if options.breakdown:
            wholes = [(self.parts_from(attempt.predicted), self.parts_from(attempt.gold)) for attempt in attempts]
            for name, part in self.parts.items():
                parts[name] = _part_counts([(part(ours), part(theirs)) for ours, theirs in wholes], options.time_limit)
        for at, ((reference, item, gold, predicted), alignment) in enumerate(zip(attempts, alignments, strict=True)):
            counts = Counts(alignment.matched, predicted.graph.triples, gold.graph.triples, alignment.bound)
            own = {name: column[at] for name, column in parts.items()} if parts else {}
            system.items.append(ItemScore(reference.id, counts, own))
            if predicted.repeats and item and item.path:
                system.repeats[item.path] += predicted.repeats
            if (own or not alignment.proven) and (gaps := _gaps({self.name: counts, **own})):
                system.problems.append(Problem(reference.id, "unproven", gaps))
            if options.show is not None and options.show in (reference.id, reference.item.metadata.get("id")):
                system.shown += triple_rows(predicted, gold, alignment.mapping)
            if options.keep_pairs:
                sentence = reference.item.metadata.get("snt") or " ".join(reference.tokens or (item or _NO_ITEM).tokens)
                mapping = supported(predicted.graph, gold.graph, alignment.mapping)
                system.pairs.append(
                    ScoredPair(reference.id, sentence, reference.item, item, gold, predicted, mapping, counts)
                )

    def _plain(self, item: Item, reference: Reference, options: Options) -> Triples | None:
        is_counting = not (options.breakdown or options.keep_pairs) and options.show is None
        return self.read_plain(item.text, reference) if is_counting and not item.problem else None

    def _predicted(self, item: Item | None, reference: Reference, problems: list[Problem], options: Options) -> Triples:
        if item is None:
            problems.append(Problem(reference.id, "missing", "no prediction has this id"))
            return _NOTHING
        if (ours := sentence_of(item)) and sentences_differ(ours, theirs := sentence_of(reference.item)):
            detail = f"{_place(item)}it is of {quoted(ours)}, and the reference is of {quoted(theirs)}"
            problems.append(Problem(reference.id, "mismatched", detail))
        if triples := self._plain(item, reference, options):
            return triples
        try:
            reading = self.read_prediction(item, reference)
        except InputError as error:
            reading = Reading(None, (), error.problem)
        if reading.problem and item.unanswered:
            raise withheld(item.unanswered, item.path, item.line)
        if reading.problem:
            problems.append(Problem(reference.id, "unreadable", f"{_place(item)}{reading.problem}"))
        elif reading.repairs:
            problems.append(Problem(reference.id, "repaired", _place(item) + "; ".join(map(str, reading.repairs))))
        return reading.graph or _NOTHING

    def _summary(self, system: _System, options: Options) -> dict[str, Any]:
        items = system.items
        for path, count in system.repeats.items():
            warn(
                f"{path} repeats {count:,} relation(s), as they are or as their inverses. Each counts once here. "
                "The official scorer counts it again, so its score will differ."
            )
        extra = [
            Problem(item.id or "", "extra", f"{_place(item)}no reference has its id") for item in system.pairing.extra
        ]
        counts = [item.counts for item in items]
        result = summary(counts) | {"macro_f1": macro_f1(counts)} | tally(system.problems + extra)
        if options.interval:
            result["f1_interval"] = f1_interval(items)
        if options.breakdown:
            result["breakdown"] = {name: summary(item.parts[name] for item in items) for name in self.parts}
        if options.per_item:
            result["items"] = item_rows(items)
        if options.show is not None:
            if not system.shown:
                raise InputError(unknown("item", options.show, (item.id for item in items)))
            result["triples"] = system.shown
        if options.keep_pairs:
            result["pairs"] = system.pairs
        return result


def _part_counts(pairs: Sequence[Pair], time_limit: float) -> list[Counts]:
    """A part may repeat a triple. However repeats match, no item scores above 1."""
    alignments = align_all([with_repeats_crossed(*pair) for pair in pairs], time_limit)
    sizes = ((first.triples, second.triples) for first, second in pairs)
    return [
        Counts(min(alignment.matched, *size), *size, min(alignment.bound, *size))
        for alignment, size in zip(alignments, sizes, strict=True)
    ]


def _gaps(counts: Mapping[str, Counts]) -> str:
    return "; ".join(
        f"{name}: {own.matched} triples matched, and at most {own.bound} can"
        for name, own in counts.items()
        if own.matched < own.bound
    )


def _options(given: Mapping[str, Any]) -> Options:
    check_options(given, [*Options.__annotations__, "against", "lengths"])
    options = Options(**given)
    if not (isinstance(options.time_limit, int | float) and options.time_limit > 0):
        raise InputError(f"the time limit is {options.time_limit!r}. Give a number of seconds above 0.")
    return options if options.show is None else replace(options, show=str(options.show))


def _file_references(path: str | Path, column: str | None, max_len: str | Path | None) -> Iterator[Reference]:
    lengths = {} if max_len is None else read_lengths(max_len)
    for position, item in enumerate(read_items(path, column=column), 1):
        item_id = item.id or str(position)
        if max_len is not None and item_id not in lengths and not item.tokens:
            raise InputError(f"has no length for sentence {item_id} ({path}:{item.line}). Add a line for it.", max_len)
        yield Reference(item_id, item, lengths.get(item_id))


def _ids_differ(first: Item, second: Item) -> bool:
    return bool(first.metadata != second.metadata and first.id and second.id and first.id != second.id)


def _place(item: Item) -> str:
    return f"{item.path}:{item.line}: " if item.path else ""

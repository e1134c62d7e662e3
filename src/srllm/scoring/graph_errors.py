"""What a parser got wrong: the roles and concepts that it confuses, misses and adds, and each item's picture."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from srllm.matching.marking import Sketch, Written, comparison_picture, marked
from srllm.matching.pictures import Drawable, read_sketch
from srllm.metrics.graph import ScoredPair
from srllm.structures.drawing.svg import Picture


@dataclass
class Mistakes:
    """Of roles, or of concepts. One that is ``confused``, as (gold, predicted), is not also missed and extra."""

    confused: Counter[tuple[str, str]] = field(default_factory=Counter)
    missed: Counter[str] = field(default_factory=Counter)
    extra: Counter[str] = field(default_factory=Counter)
    in_gold: Counter[str] = field(default_factory=Counter)
    #: The id of the first item with each confusion.
    examples: dict[tuple[str, str], str] = field(default_factory=dict)


def mistakes(pairs: Iterable[ScoredPair], structure: Drawable) -> tuple[Mistakes, Mistakes]:
    """Those of roles, and those of concepts. An item without a readable prediction has none."""
    roles, concepts = Mistakes(), Mistakes()
    for pair in pairs:
        predicted, gold = _sketches(pair, structure)
        if predicted is None:
            continue
        wrong: defaultdict[frozenset[str] | str, dict[str, list[Written]]] = defaultdict(lambda: defaultdict(list))
        for one, status in marked(predicted, gold, pair.mapping):
            if one.kind in ("concept", "relation"):
                tally = concepts if one.kind == "concept" else roles
                tally.in_gold[_name(one)] += status != "extra"
                if status != "matched":
                    wrong[one.nodes[0] if one.kind == "concept" else frozenset(one.nodes)][status].append(one)
        for place, found in wrong.items():
            _count(concepts if isinstance(place, str) else roles, found["missed"], found["extra"], pair.id)
    return roles, concepts


def _count(tally: Mistakes, missed: Sequence[Written], extra: Sequence[Written], item: str) -> None:
    """``missed`` and ``extra`` are those of one node, or between one pair of nodes."""
    for gold, predicted in zip(missed, extra, strict=False):
        confusion = _name(gold), _name(predicted) + "-of" * (_ends(gold) != _ends(predicted))
        # In CAMR the right role counts as wrong where a concept at its end is.
        if confusion[0] != confusion[1]:
            tally.confused[confusion] += 1
            tally.examples.setdefault(confusion, item)
    tally.missed.update(map(_name, missed[len(extra) :]))
    tally.extra.update(map(_name, extra[len(missed) :]))


def _is_inverse(one: Written) -> bool:
    """:consist-of is no inverse, and :mod is none though Smatch reverses it."""
    text = one.text.lower()
    return one.kind == "relation" and text.endswith("-of") and (one.is_reversed or text == "mod-of")


def _name(one: Written) -> str:
    return one.text if one.kind == "concept" else f":{one.text[:-3] if _is_inverse(one) else one.text}"


def _ends(one: Written) -> tuple[str, ...]:
    return one.nodes[::-1] if _is_inverse(one) else one.nodes


def pair_picture(pair: ScoredPair, structure: Drawable) -> Picture:
    """Drawn under the mapping that was scored, so its marks add up to the item's counts."""
    return comparison_picture(*_sketches(pair, structure), pair.mapping)


def _sketches(pair: ScoredPair, structure: Drawable) -> tuple[Sketch | None, Sketch]:
    tokens = pair.reference.tokens
    gold = read_sketch(pair.reference, structure, tokens, pair.gold).graph
    assert gold is not None
    if pair.prediction is None or not pair.predicted.graph.size:
        return None, gold
    return read_sketch(pair.prediction, structure, tokens, pair.predicted).graph, gold

"""One pair's triples, each marked as matched, missed or extra."""

from collections.abc import Hashable, Iterator, Sequence

from srllm.matching.triples import INSTANCE, TOP, Triples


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

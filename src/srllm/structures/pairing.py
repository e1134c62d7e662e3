"""Pairing the items of one file with those of another, by id or by position."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.structures.base import blank_line_note
from srllm.structures.camr.sentences import Sentence, read_sentences
from srllm.structures.graph_files import read_items
from srllm.structures.items import Item, write_tokens


def items_with_sentences(
    path: str | Path, sentences_path: str | Path | None, *, blank_end: bool = False, every_sentence: bool = False
) -> Iterator[Item]:
    """Pair by id where both files have ids, otherwise by position. A file without items is an error.

    With ``every_sentence``, items follow the order of the sentences, and a sentence that has none gets an empty one.
    """
    if next(read_items(path), None) is None:
        raise InputError("holds no graph. Check the path.", path)
    if sentences_path is None:
        yield from read_items(path, blank_end=blank_end)
        return
    sentences = list(read_sentences(sentences_path))
    expected = len(sentences)
    ids = [item.id for item in read_items(path, expected)]
    items: Iterable[Item] = read_items(path, expected)
    if all(ids) and all(sentence.id for sentence in sentences) and ids != [sentence.id for sentence in sentences]:
        items, sentences = _by_id(list(items), sentences, path, sentences_path, every_sentence)
    elif len(ids) != len(sentences):
        problem = f"has {len(sentences):,} sentences, but {path} has {len(ids):,} graphs."
        if len(sentences) > len(ids):
            problem += blank_line_note(sentences_path, (one.line for one in sentences if not one.tokens))
        raise InputError(f"{problem} Give one for each, or give both files ids.", sentences_path)
    for item, sentence in zip(items, sentences, strict=True):
        yield _with_sentence(item, sentence)


def _by_id(
    items: list[Item], sentences: list[Sentence], path: str | Path, sentences_path: str | Path, every_sentence: bool
) -> tuple[list[Item], list[Sentence]]:
    """Several graphs may share a sentence, and a sentence may be listed again with the same tokens."""
    distinct = list({(one.id, one.tokens): one for one in reversed(sentences)}.values())
    distinct.sort(key=lambda sentence: sentence.line)
    listed = ItemIndex(sentences_path, [one.id for one in distinct], [one.line for one in distinct])
    positions = _positions(listed, "sentence")
    if lacking := [item.id for item in items if item.id not in positions]:
        raise InputError(f"has no sentence {lacking[0]}, which {path} has a graph for. Add it.", sentences_path)
    bare = positions.keys() - {item.id for item in items}
    if every_sentence:
        items = sorted(
            [*items, *(Item("", {"id": name}, 0, path) for name in bare)], key=lambda item: positions[str(item.id)]
        )
    elif bare:
        warn(f"{path} has no graph for {len(bare):,} of the {len(sentences):,} sentences of {sentences_path}.")
    return items, [distinct[positions[str(item.id)]] for item in items]


def _with_sentence(item: Item, sentence: Sentence) -> Item:
    given = {"id": item.metadata.get("id") or sentence.id, "wid": write_tokens(sentence.tokens)}
    return replace(item, metadata={**item.metadata, **{key: value for key, value in given.items() if value}})


@dataclass(frozen=True)
class ItemIndex:
    """The id and line of each item of a file: enough to pair it without holding its graphs."""

    path: str | Path
    ids: list[str | None]
    lines: list[int]


@dataclass(frozen=True)
class Pairing:
    """For each item of the index its partner, or None; and the items whose ids the index lacks."""

    partners: Sequence[Item | None]
    extra: Sequence[Item] = ()


def read_index(path: str | Path, expected: int | None = None) -> ItemIndex:
    """``expected`` is as for ``read_items``."""
    places = [(item.id, item.line) for item in read_items(path, expected)]
    if not places:
        raise InputError("holds no graphs. Check the path.", path)
    return ItemIndex(path, [item_id for item_id, _ in places], [line for _, line in places])


def pair_file(path: str | Path, index: ItemIndex) -> Pairing:
    """Pair by id where both files have ids, otherwise by position."""
    items = list(read_items(path, expected=len(index.ids)))
    if not items:
        raise InputError("holds no graphs. Check the path.", path)
    ids = [item.id for item in items]
    by_id = _has_ids(ids) and _has_ids(index.ids)
    in_step = all(a == b or not a or not b for a, b in zip(ids, index.ids, strict=False))
    if len(ids) == len(index.ids) and (in_step or not by_id):
        return Pairing(items)
    if not by_id:
        count = "1 graph" if len(ids) == 1 else f"{len(ids):,} graphs"
        raise InputError(
            f"has {count} and {index.path} has {len(index.ids):,}, and without ids in both there is no "
            "telling which are missing. Add `# ::id` lines, or leave an empty line for each missing graph.",
            path,
        )
    if None in index.ids:
        line = index.lines[index.ids.index(None)]
        raise InputError("this graph has no id, though others have. Add a `# ::id` line.", index.path, line)
    found = partners_by_id(index, ItemIndex(path, ids, [item.line for item in items]))
    if all(at is None for at in found):
        raise InputError(
            f"shares no id with {index.path}: its first is {next(filter(None, ids))!r}, and that file's is "
            f"{index.ids[0]!r}. Make the ids agree, or remove them from one file to pair by position.",
            path,
        )
    taken = set(found)
    extra = [item for at, item in enumerate(items) if at not in taken]
    return Pairing([None if at is None else items[at] for at in found], extra)


def _has_ids(ids: Sequence[str | None]) -> bool:
    """A stray id, such as one that holds a missing graph's place, is not enough."""
    return 2 * ids.count(None) <= len(ids)


def _positions(index: ItemIndex, noun: str) -> dict[str, int]:
    positions: dict[str, int] = {}
    for position, item_id in enumerate(index.ids):
        if item_id and (first := positions.setdefault(item_id, position)) != position:
            problem = f"the id {item_id!r} is also on line {index.lines[first]}. Give each {noun} an id of its own."
            raise InputError(problem, index.path, index.lines[position])
    return positions


def partners_by_id(index: ItemIndex, other: ItemIndex, noun: str = "graph") -> list[int | None]:
    """For each item of ``index``, the position in ``other`` of the item with its id. An id may stand only once."""
    found = _positions(other, noun)
    return [found.get(item_id) for item_id in _positions(index, noun)]

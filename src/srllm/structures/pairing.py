"""Pairing the items of one file with those of another, by id or by position."""

import difflib
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from srllm.core.errors import InputError, option, unknown
from srllm.core.logging import warn
from srllm.core.tables import column_key
from srllm.structures.base import blank_line_note
from srllm.structures.camr.sentences import Sentence, read_sentences
from srllm.structures.columns import Contents, Role, choose_column
from srllm.structures.graph_files import GRAPH_FIELDS, other_fields, read_items, table_rows
from srllm.structures.items import Item, as_item, is_tuples, write_tokens
from srllm.structures.repairs import quoted

_GRAPH = re.compile(r"\(\s*+[^\s()/]++\s*+(?:/|(?:[^\s()]++\s++)?:\w|\)\s*+\Z)")
_GRAPHS = Contents(
    "graphs",
    [name for name in GRAPH_FIELDS if name != "prediction"],
    lambda cell: bool(_GRAPH.match(text := as_item(cell).text)) or is_tuples(text),
)
_NUMBER = re.compile(r"[0-9]{1,18}")
_WHOLE_FLOAT = re.compile(r"[0-9]++\.0")
#: The numbers of CAMR's tokens, the Treebank's names for brackets, and all that is no letter or digit.
_NOT_LETTERS = re.compile(r"\bx[0-9]++_|-[lr][rsc]b-|[\W_]")
_ROWS_SAMPLED = 20
_LETTERS_COMPARED = 300
_ALIKE = 0.8


def items_with_sentences(
    path: str | Path,
    sentences_path: str | Path | None,
    *,
    blank_end: bool = False,
    every_sentence: bool = False,
    column: str | None = None,
) -> Iterator[Item]:
    """Pair by id where both files have ids, otherwise by position. A file without items is an error.

    With ``every_sentence``, items follow the order of the sentences, and a sentence that has none gets an empty one.
    """
    if next(read_items(path, column=column), None) is None:
        raise InputError("holds no graph. Check the path.", path)
    if sentences_path is None:
        yield from read_items(path, blank_end=blank_end, column=column)
        return
    sentences = list(read_sentences(sentences_path))
    expected = len(sentences)
    ids = [item.id for item in read_items(path, expected, column=column)]
    items: Iterable[Item] = read_items(path, expected, column=column)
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
    """The id, line and sentence of each item of a file: enough to pair it without holding its graphs."""

    path: str | Path
    ids: list[str | None]
    lines: list[int]
    #: Empty for an item that has none, and empty altogether if they are not to be compared.
    sentences: Sequence[str] = ()


@dataclass(frozen=True)
class Pairing:
    """For each item of the index its partner, or None; and the items whose ids the index lacks."""

    partners: Sequence[Item | None]
    extra: Sequence[Item] = ()


def graph_column(path: str | Path, role: Role, named: str | None = None) -> str | None:
    """The column to read from a file in this role, or None if the file is no table of graphs."""
    return choose_column(table_rows(path, _GRAPHS.names(role, named)), _GRAPHS, role, named, path)


def named_column(path: str | Path, named: str | None) -> str | None:
    """The ``column`` for ``read_items``, from a file that has no role to settle it. Raises if the table lacks it.

    If none is named the usual one will be read, with a warning if others hold graphs too: it may be the gold one.
    """
    if named is None:
        for item in itertools.islice(read_items(path), _ROWS_SAMPLED):
            fields = other_fields(item)
            replies = ("reply", "output") if "repairs" in fields else ("reply",)  # kept by srllm's own commands
            graphs = [key for key, cell in fields.items() if isinstance(cell, str) and _GRAPHS.resembles(cell)]
            if others := [repr(key) for key in graphs if key not in replies]:
                read = f"read the graphs under {item.column!r}, and not those under {' and '.join(others)}"
                warn(f"{path}: {read}. Choose with {option('column')}.", once=True)
                break
        return None
    present = {name for row in table_rows(path, _GRAPHS.names("prediction", named)) for name in row}
    if not present:
        raise InputError(f"is not a table, so it has no column {named!r}. Leave out {option('column')}.", path)
    if column_key(named) not in present:
        raise InputError(unknown("column", named, present), path)
    return column_key(named)


def read_index(path: str | Path, expected: int | None = None, *, column: str | None = None) -> ItemIndex:
    """``expected`` and ``column`` are as for ``read_items``."""
    return _index(read_items(path, expected, column=column), path)


def _index(items: Iterable[Item], path: str | Path) -> ItemIndex:
    places = [(item.id, item.line, sentence_of(item)) for item in items]
    if not places:
        raise InputError("holds no graphs. Check the path.", path)
    ids, lines, sentences = zip(*places, strict=True)
    return ItemIndex(path, list(ids), list(lines), sentences)


def pair_file(path: str | Path, index: ItemIndex, *, column: str | None = None, by_position: bool = False) -> Pairing:
    """Pair by id where both files have ids, otherwise by position. Raises if the sentences show that to be wrong."""
    items = list(read_items(path, len(index.ids), column=column))
    own = _index(items, path)
    if by_position:
        if len(items) != len(index.ids):
            problem = f"{_lengths(own, index)}, so they cannot pair by position."
            raise InputError(f"{problem} Leave an empty line, or `()`, for each missing graph.", path)
        return Pairing(items)
    found = _partners(*spelt_alike(own, index))
    require_same_sentences(own, index, found)
    if not _has_ids(own.ids):
        _require_same_order(items, index, path)
    taken = set(found)
    extra = [item for at, item in enumerate(items) if at not in taken]
    return Pairing([None if at is None else items[at] for at in found], extra)


def _require_same_order(items: Sequence[Item], index: ItemIndex, path: str | Path) -> None:
    """Refuse a table in which a column of any name has the index's ids or sentences, in another order."""
    for name in items[0].row or ():
        cells = [str((item.row or {}).get(name)) for item in items]
        for noun, theirs in (("id", list(map(str, index.ids))), ("sentence", list(index.sentences))):
            if cells != theirs and sorted(cells) == sorted(theirs):
                problem = f"has the {noun}s of {index.path} under {name!r}, but in another order."
                advice = "Call that column id" if noun == "id" else "Sort the rows, or give both files ids"
                raise InputError(f"{problem} {advice}.", path)


def spelt_alike(own: ItemIndex, index: ItemIndex) -> tuple[ItemIndex, ItemIndex]:
    """pandas writes the id 7 as ``7.0`` once its column has had a gap. That is undone if no id agrees as written."""

    def respelt(one: ItemIndex) -> ItemIndex:
        is_floats = all(_WHOLE_FLOAT.fullmatch(name) for name in one.ids if name)
        return replace(one, ids=[name and name.removesuffix(".0") for name in one.ids]) if is_floats else one

    return (own, index) if any(set(own.ids) & set(index.ids)) else (respelt(own), respelt(index))


def _lengths(own: ItemIndex, index: ItemIndex) -> str:
    count = "1 graph" if len(own.ids) == 1 else f"{len(own.ids):,} graphs"
    return f"has {count} and {index.path} has {len(index.ids):,}"


def _partners(own: ItemIndex, index: ItemIndex) -> Sequence[int | None]:
    by_id = _has_ids(own.ids) and _has_ids(index.ids)
    in_step = all(a == b or not a or not b for a, b in zip(own.ids, index.ids, strict=False))
    if len(own.ids) == len(index.ids) and (in_step or not by_id or is_renumbered(own, index)):
        return range(len(own.ids))
    if not by_id:
        raise InputError(
            f"{_lengths(own, index)}, and without ids in both there is no telling which are missing. Add `# ::id` "
            "lines, or leave an empty line for each missing graph.",
            own.path,
        )
    if None in index.ids:
        line = index.lines[index.ids.index(None)]
        raise InputError("this graph has no id, though others have. Add a `# ::id` line.", index.path, line)
    found = partners_by_id(index, own)
    ids = f"its first is {next(filter(None, own.ids))!r}, and that file's is {index.ids[0]!r}. {pairing_advice()}"
    if all(at is None for at in found):
        raise InputError(f"shares no id with {index.path}: {ids}", own.path)
    if is_offset(own.ids, index.ids) and not (any(own.sentences) and any(index.sentences)):
        raise InputError(f"seems to count its ids from another start than {index.path}: {ids}", own.path)
    return found


def pairing_advice() -> str:
    return f"Make the ids agree, or give {option('by_position', True)} if the files are in the same order."


def is_offset(ours: Sequence[str | None], theirs: Sequence[str | None]) -> bool:
    """Whether the ids are numbers that are all one apart, as when one file counts from 0 and the other from 1."""
    if len(ours) != len(theirs) or not all(name and _NUMBER.fullmatch(name) for name in (*ours, *theirs)):
        return False
    return {int(str(a)) - int(str(b)) for a, b in zip(ours, theirs, strict=True)} in ({1}, {-1})


def is_renumbered(own: ItemIndex, index: ItemIndex) -> bool:
    """Whether the files have other ids for the same sentences in the same order. If so, it warns."""
    if not own.sentences or len(own.sentences) != len(index.sentences) or set(own.ids) == set(index.ids):
        return False
    if not all(a and _letters(a) == _letters(b) for a, b in zip(own.sentences, index.sentences, strict=True)):
        return False
    warn(f"{own.path} has other ids than {index.path}, but the same sentences in order, so they pair by position.")
    return True


def sentence_of(item: Item) -> str:
    """The item's sentence as its header spells it, or the empty string."""
    return item.metadata.get("snt") or item.metadata.get("tok") or item.metadata.get("wid") or ""


def _letters(sentence: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", sentence).casefold())


def sentences_differ(first: str, second: str) -> bool:
    """Whether both are known, and differ by more than tokenisation, letter case or a small correction."""
    if not first or not second or first == second:
        return False
    a, b = _letters(first)[:_LETTERS_COMPARED], _letters(second)[:_LETTERS_COMPARED]
    return a != b and difflib.SequenceMatcher(None, a, b, autojunk=False).ratio() < _ALIKE


def require_same_sentences(own: ItemIndex, index: ItemIndex, partners: Sequence[int | None]) -> None:
    """Refuse partners of which most have other sentences, or one has a sentence that the index has elsewhere."""
    known = [
        (at, own.sentences[at], theirs)
        for at, theirs in zip(partners, index.sentences if own.sentences else (), strict=False)
        if at is not None and own.sentences[at] and theirs
    ]
    unequal = [
        (at, ours, theirs) for at, ours, theirs in known if ours != theirs and _letters(ours) != _letters(theirs)
    ]
    listed = set(map(_letters, index.sentences)) - {""} if unequal else set()
    wrong = [pair for pair in unequal if _letters(pair[1]) in listed]
    if not wrong and 2 * len(differing := [pair for pair in unequal if sentences_differ(*pair[1:])]) > len(known):
        wrong = differing
    if wrong:
        at, ours, theirs = wrong[0]
        raise InputError(
            f"this item is of {quoted(ours)}, but its partner in {index.path} is of {quoted(theirs)}. The sentences "
            f"differ in {len(unequal):,} of {len(known):,} pairs. Check the files' ids and order, or give "
            f"{option('by_position', True)} to pair them as they stand.",
            own.path,
            own.lines[at],
        )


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

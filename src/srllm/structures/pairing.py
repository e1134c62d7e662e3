"""Giving the items of a CAMR file the sentences, and the ids, that another file holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from srllm.core.console import warn
from srllm.core.errors import InputError
from srllm.structures.camr.sentences import Sentence, read_sentences
from srllm.structures.entries import blank_line_note
from srllm.structures.graph_files import read_items
from srllm.structures.items import Item
from srllm.structures.sentences import write_tokens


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
        by_id = _by_id(sentences, sentences_path)
        if lacking := [item_id for item_id in ids if item_id not in by_id]:
            raise InputError(f"has no sentence {lacking[0]}, which {path} has a graph for. Add it.", sentences_path)
        bare = [sentence_id for sentence_id in by_id.keys() - set(ids) if sentence_id]
        if every_sentence:
            empty = [Item("", {"id": sentence_id}, 0, path) for sentence_id in bare]
            items = sorted([*items, *empty], key=lambda item: by_id[item.id].line)
            ids = [item.id for item in items]
        elif bare:
            warn(f"{path} has no graph for {len(bare):,} of the {expected:,} sentences of {sentences_path}.")
        sentences = [by_id[item_id] for item_id in ids]
    elif len(ids) != len(sentences):
        problem = f"has {len(sentences):,} sentences, but {path} has {len(ids):,} graphs."
        if len(sentences) > len(ids):
            problem += blank_line_note(sentences_path, (one.line for one in sentences if not one.tokens))
        raise InputError(f"{problem} Give one for each, or give both files ids.", sentences_path)
    for item, sentence in zip(items, sentences, strict=True):
        yield _with_sentence(item, sentence)


def _by_id(sentences: Sequence[Sentence], path: str | Path) -> dict[str | None, Sentence]:
    by_id: dict[str | None, Sentence] = {}
    for sentence in sentences:
        if (first := by_id.setdefault(sentence.id, sentence)).tokens != sentence.tokens:
            problem = f"the id {sentence.id!r} is also on line {first.line}. Give each sentence an id of its own."
            raise InputError(problem, path, sentence.line)
    return by_id


def _with_sentence(item: Item, sentence: Sentence) -> Item:
    given = {"id": item.metadata.get("id") or sentence.id, "wid": write_tokens(sentence.tokens)}
    return replace(item, metadata={**item.metadata, **{key: value for key, value in given.items() if value}})

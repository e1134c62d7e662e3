"""Makers' text files that name no columns, read as the rows of their Hub datasets."""

import csv
import html
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError
from srllm.core.files import first_lines, read_lines, unfenced_lines
from srllm.core.tables import Row, cell_reader, column_key
from srllm.tasks.config import TaskConfig
from srllm.tasks.labels import label_key

_SEGMENT = re.compile(r"<seg\b[^>]*>(.*)</seg>", re.IGNORECASE)
_SPACE_FROM_TOKENISING = re.compile(r" (?=[.,;:!?%)]|n't\b|'(?:s|m|d|re|ve|ll)\b|- )|(?<=[$(]) |(?<= -) ")


def ag_news(path: Path, task: TaskConfig) -> Iterator[Row]:
    separators = (found[1] for text in first_lines(path) if (found := re.match(r'"?[\d. ]++"?([,;|\t])', text)))
    rows = _cells(path, separator := next(separators, ","))
    # Copies of the corpus often add a title or a header.
    if any(label_key(cells[0]).isdigit() for _, cells in _cells(path, separator)):
        rows = itertools.dropwhile(lambda row: re.match(r"\W*+[^\W\d]", row[1][0]), rows)
    for line, (label, *texts) in rows:
        number = label_key(label)
        if len(texts) < 2 or any(texts[2:]) or number not in ("1", "2", "3", "4", ""):
            raise InputError("should hold a class from 1 to 4, a title and a description, and no more.", path, line)
        yield Row(line, {"text": f"{texts[0]} {texts[1]}", "label": int(number) - 1 if number else None})


def conll(path: Path, task: TaskConfig) -> Iterator[Row]:
    """A token a line with its tag last, and a blank line after each sentence."""
    # Only spaces and tabs divide: a token may hold other white space.
    lines = ((number, re.findall(r"[^ \t]+", text)) for number, text in read_lines(path))
    for is_sentence, group in itertools.groupby(lines, lambda line: line[1][:1] not in ([], ["-DOCSTART-"])):
        if not is_sentence:
            continue
        sentence = list(group)
        width = max(len(cells) for _, cells in sentence)
        for number, cells in sentence:
            if len(cells) < width:
                problem = f"has {len(cells)} column(s), but its sentence has {width}. Give each token its tag."
                raise InputError(problem, path, number)
        if width == 1 and re.search(r".[,;|](?:O|[BI]-\w+)$", sentence[0][1][0]):
            problem = "has its tag joined to its token. Put a space or a tab between them."
            raise InputError(problem, path, sentence[0][0])
        tags = [cells[-1] for _, cells in sentence] if width > 1 else None
        yield Row(sentence[0][0], {"tokens": [cells[0] for _, cells in sentence], "ner_tags": tags})


def wic_labels(path: Path, task: TaskConfig) -> Path | None:
    gold = path.with_name(path.name.replace("data.", "gold."))
    return gold if gold != path and gold.is_file() else None


def wic(path: Path, task: TaskConfig) -> Iterator[Row]:
    gold = wic_labels(path, task)
    if gold is None:
        raise InputError("has no labels beside it. Name NAME.data.txt, and keep NAME.gold.txt in its folder.", path)
    for (number, cells), label in _side_by_side(_cells(path, "\t"), _filled(gold), path, gold):
        if len(cells) < 5 or any(cells[5:]) or not re.fullmatch(r"\s*\d+-\d+\s*", cells[2]):
            problem = "should hold a word, its part of speech, its positions and two sentences, with tabs between them."
            raise InputError(problem, path, number)
        first, second = map(_detokenised, cells[3:5])
        yield Row(number, {"word": cells[0], "sentence1": first, "sentence2": second, "label": label})


def translations(path: Path, task: TaskConfig) -> Path | None:
    """``train.de`` for ``train.en``, and ``test-ref.de.sgm`` for ``test-src.en.sgm``."""
    source, target = _languages(task)
    name = re.sub(rf"\.{re.escape(source)}((?:\.sgm|\.txt)?)$", lambda end: f".{target}{end[1]}", path.name)
    return None if name == path.name else path.with_name(name.replace("-src.", "-ref."))


def parallel(path: Path, task: TaskConfig) -> Iterator[Row]:
    """A file for each language, or one with tabs. Where that has over two columns, their names are their numbers."""
    languages = _languages(task)
    if other := translations(path, task):
        for (number, text), translation in _side_by_side(_segments(path), _segments(other), path, other):
            if text.strip() or translation.strip():
                yield Row(number, dict(zip(languages, (text, translation), strict=True)))
        return
    width = 0
    for number, cells in _cells(path, "\t"):
        width = width or len(cells)
        if width == 1:
            advice = "Name the file that ends in .{}; the one that ends in .{} is found beside it.".format(*languages)
            raise InputError(f"has no translations after a tab. {advice}", path, number)
        if len(cells) != width:
            raise InputError(f"has {len(cells)} cells, but the first line has {width}. Check its tabs.", path, number)
        named = dict(zip(languages, cells, strict=False)) if not any(cells[2:]) else {}
        yield Row(number, named | {str(column): cell for column, cell in enumerate(cells, 1)})


def _languages(task: TaskConfig) -> tuple[str, str]:
    """What the source calls the first input and the label."""
    names = {column_key(new): old for old, new in reversed(task.columns.items())}
    source, target = (column_key(names.get(column_key(name), name)) for name in (task.inputs[0], task.label))
    return source, target


def _segments(path: Path) -> Iterator[tuple[int, str]]:
    if path.suffix != ".sgm":
        return read_lines(path)
    return ((number, html.unescape(found[1])) for number, text in read_lines(path) if (found := _SEGMENT.search(text)))


def _cells(path: Path, separator: str) -> Iterator[tuple[int, list[str]]]:
    def lines() -> Iterator[str]:
        return (text + "\n" for _, text in unfenced_lines(path))

    above = next(unfenced_lines(path), (1, ""))[0] - 1

    reader = cell_reader(lines, separator)
    try:
        yield from ((above + reader.line_num, cells) for cells in reader if "".join(cells).strip())
    except csv.Error as error:
        problem = f"has a quote that is not closed ({error}). Close it."
        raise InputError(problem, path, above + reader.line_num) from None


def _filled(path: Path) -> Iterator[tuple[int, str]]:
    return (line for line in read_lines(path) if line[1].strip())


def _side_by_side(
    lines: Iterable[tuple[int, Any]], others: Iterable[tuple[int, str]], path: Path, other_path: Path
) -> Iterator[tuple[tuple[int, Any], str]]:
    ended: Any = (0, "")
    gap = ""
    for line, other in itertools.zip_longest(lines, others, fillvalue=ended):
        if line is not ended and other is not ended:
            if not gap and bool("".join(line[1]).strip()) != bool(other[1].strip()):
                gap = f" Line {line[0]} is empty in one file only."
            yield line, other[1]
        elif "".join(line[1]).strip() or other[1].strip():
            longer, shorter = (path, other_path) if other is ended else (other_path, path)
            problem = f"has no partner in {shorter.name}, which ends before it. The two must match line for line."
            raise InputError(problem + gap, longer, line[0] or other[0])


def _detokenised(text: str) -> str:
    return re.sub(r'" (.*?) "', r'"\1"', _SPACE_FROM_TOKENISING.sub("", text))

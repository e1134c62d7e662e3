"""Reading the corpora that are not flat tables with a header, each in its makers' layout."""

import csv
import html
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from srllm.core.errors import InputError
from srllm.core.reading import first_lines, read_lines, unfenced_lines
from srllm.core.tables import Row, cell_reader, column_key, holds_records
from srllm.tasks.config import LAYOUTS, TaskConfig
from srllm.tasks.labels import label_key

_SEGMENT = re.compile(r"<seg\b[^>]*>(.*)</seg>", re.IGNORECASE)
_SPACE_FROM_TOKENISING = re.compile(r" (?=[.,;:!?%)]|n't\b|'(?:s|m|d|re|ve|ll)\b|- )|(?<=[$(]) |(?<= -) ")
Values: TypeAlias = dict[str, Any]
#: Holds the reason why a row is no part of the task. No column can be called so.
LEFT_OUT = "left out"
#: Holds the name of the question that a row is a candidate answer to.
QUESTION = "question_id"
_WORDS_ROUND_A_PRONOUN = 3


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


def logic(record: Values) -> Iterator[Values]:
    """The Hub's copy mixes the makers' challenge set on climate into every split."""
    yield record | ({LEFT_OUT: "from LOGIC-Climate"} if record.get("config") == "climate" else {})


def translation(record: Values) -> Iterator[Values]:
    if isinstance(texts := record.get("translation"), dict):
        record = {name: value for name, value in record.items() if name != "translation"}
        record |= {column_key(language): text for language, text in texts.items()}
    yield record


def pubmed45(record: Values) -> Iterator[Values]:
    if "interaction_tuple" in record:
        parts = record["interaction_tuple"] or [""]
        if not isinstance(parts, list):
            raise TypeError("interaction_tuple is not a list")
        participants = ", ".join(part or "none" for part in parts[1:])
        record = record | {"interaction": parts[0] and f"{parts[0]}({participants})"}
    yield record


def multirc(record: Values) -> Iterator[Values]:
    if "passage" not in record:
        place = record.get("idx")
        yield record | ({QUESTION: f"{place['paragraph']}.{place['question']}"} if isinstance(place, dict) else {})
        return
    for question in record["passage"]["questions"]:
        shared = {"paragraph": record["passage"]["text"], "question": question["question"]}
        shared[QUESTION] = f"{record['idx']}.{question['idx']}"
        for answer in question["answers"]:
            yield shared | {"answer": answer["text"], "label": answer.get("label")}


def cloze(record: Values) -> Iterator[Values]:
    """ReCoRD. The entities are sorted, so that their order says nothing of the answer."""
    if "qas" not in record:
        lists = {name: record[name] for name in ("entities", "answers") if isinstance(record.get(name), list)}
        yield record | {name: sorted(set(items)) for name, items in lists.items()}
        return
    text = record["passage"]["text"]
    # A span includes its end.
    entities = [text[span["start"] : span["end"] + 1] for span in record["passage"]["entities"]]
    for query in record["qas"]:
        answers = [answer["text"] for answer in query.get("answers", [])]
        yield from cloze({"passage": text, "query": query["query"], "entities": entities, "answers": answers})


def wsc(record: Values) -> Iterator[Values]:
    """A text may hold its pronoun several times, so the one that is meant is shown among its neighbours."""
    record = record | record.get("target", {})
    words, pronoun = record["text"].split(), record["span2_text"].strip()
    pattern = re.compile(rf"(?<!\w){re.escape(pronoun)}(?!\w)", re.IGNORECASE)
    places = [at for at, word in enumerate(words) if pattern.search(word)]
    if not places:
        yield record | {"pronoun": f"[{pronoun}]"}
        return
    # A few of the makers' indices are off by one.
    at = min(places, key=lambda place: abs(place - int(record["span2_index"])))
    words[at] = pattern.sub(r"[\g<0>]", words[at], count=1)
    yield record | {"pronoun": " ".join(words[max(at - _WORDS_ROUND_A_PRONOUN, 0) : at + _WORDS_ROUND_A_PRONOUN + 1])}


@dataclass(frozen=True)
class Layout:
    #: Reads a file that is not a table.
    read: Callable[[Path, TaskConfig], Iterator[Row]] | None = None
    #: The second file that ``read`` takes, if it takes one.
    partner: Callable[[Path, TaskConfig], Path | None] = lambda path, task: None
    #: Turns a record of any source into rows.
    flatten: Callable[[Values], Iterator[Values]] | None = None
    #: Rows with the same first input, such as a sentence that is asked about several times, stay in one split.
    split_by_first_input: bool = False
    #: Its splits share texts that differ by a few words, which count as the same input.
    has_near_copies: bool = False


AG_NEWS = Layout(ag_news)
CONLL = Layout(conll)
LOGIC = Layout(flatten=logic, has_near_copies=True)
MULTIRC = Layout(flatten=multirc)
PARALLEL = Layout(parallel, translations, translation)
PUBMED45 = Layout(flatten=pubmed45, split_by_first_input=True)
RECORD = Layout(flatten=cloze)
WIC = Layout(wic, wic_labels)
WSC = Layout(flatten=wsc)


def layout_of(name: str | None) -> Layout:
    return LAYOUTS[name] if name else Layout()


def has_task_columns(path: Path, task: TaskConfig) -> bool:
    """A task with a layout can still be given its rows as a table, such as a download from the Hub."""
    if holds_records(path) or not (head := first_lines(path)):
        return True
    names = {column_key(name) for name in [*task.inputs, task.label, *task.columns] if not name.isdigit()}
    return any(len(names & {column_key(cell.strip('" ')) for cell in re.split(r"[\t,;|]", text)}) > 1 for text in head)


def flattened(rows: Iterable[Row], layout: str | None, source: str) -> Iterator[Row]:
    flatten = layout_of(layout).flatten
    if flatten is None:
        yield from rows
        return
    for row in rows:
        try:
            flat = list(flatten(row.values))
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            problem = f"it has no {error}" if isinstance(error, KeyError) else "a field has another type"
            advice = "Give the makers' file as it is, or the Hub's."
            raise InputError(f"is not a record of the layout {layout}: {problem}. {advice}", source, row.line) from None
        yield from (Row(row.line, values) for values in flat)

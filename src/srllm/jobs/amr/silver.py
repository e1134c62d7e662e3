"""Silver pairs: sentences of plain text, each with the graph that a parser gives it (AMRS³, section 4.2)."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Self

import penman
from pydantic import Field, model_validator

from srllm.core.config import InputPaths, Section
from srllm.core.errors import InputError, unknown
from srllm.core.logging import progress, warn
from srllm.core.reading import file_digest
from srllm.core.tables import column_key
from srllm.models.loading import public_name
from srllm.parsing.files import read_texts
from srllm.parsing.parser import Parser, ParserConfig
from srllm.structures.amr.codec import read_amr, repair_amr
from srllm.structures.graph_files import read_items
from srllm.structures.items import Item
from srllm.tasks.config import HubDataset, TaskConfig
from srllm.tasks.loading import Source, find_files, open_sources

#: Anything shorter is mostly a heading, and anything longer a list or a table that lost its line breaks.
_WORDS = range(3, 101)
_ENDINGS = (".", "!", "?")
#: Bio AMR's sentences keep their articles' tags, which are no part of the text.
_MARKUP = re.compile(r"</?(?:i|b|sup|sub|sc|bold|italic|underline|xref|ext-link|sec-title|title)(?:\s[^<>]*)?>")


class Silver(Section):
    """Plain English text, whose parses are added to the training rows."""

    #: Text files or tables.
    files: InputPaths | None = None
    #: In place of ``files``: a Hub dataset.
    dataset: HubDataset | None = None
    #: In place of text to parse: graphs that a parser has already made, with their sentences.
    graphs: InputPaths | None = None
    #: The column in which a table or a dataset has its text.
    column: str | None = None
    #: Take only the first so many sentences.
    max_sentences: int | None = Field(default=None, gt=0)
    #: The parser that makes the graphs.
    parser: ParserConfig = ParserConfig()

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [self.files, self.dataset, self.graphs].count(None) != 2:
            raise ValueError("needs either `files` or `dataset` for text to parse, or `graphs` for ready parses.")
        return self

    @property
    def parser_name(self) -> str:
        if self.graphs and self.parser.model is None:
            return "a parser that the recipe does not name"
        model = self.parser.model_for("amr")
        return model if isinstance(model, str) else public_name(model)

    def fingerprints(self) -> list[str]:
        if self.graphs:
            return list(map(file_digest, find_files(self.graphs)))
        files = map(file_digest, find_files(self.files or []))
        return [*files, *(source.fingerprint() for source in self._hub()), Parser("amr", self.parser).fingerprint]

    def pairs(self, is_allowed: Callable[[str], bool]) -> tuple[list[tuple[str, penman.Tree]], dict[str, int]]:
        """The first distinct sentences that are allowed, less those that are not parsed; and the counts of all."""
        if self.graphs:
            return self._ready_pairs(is_allowed)
        counts = Counter(dict.fromkeys(("not_sentences", "repeated", "held_out"), 0))
        sentences: dict[str, None] = {}
        for text in _sentences(self._texts()):
            if len(text.split()) not in _WORDS or not text.rstrip("\"'”’)").endswith(_ENDINGS):
                counts["not_sentences"] += 1
            elif text in sentences:
                counts["repeated"] += 1
            elif not is_allowed(text):
                counts["held_out"] += 1
            else:
                sentences[text] = None
                if len(sentences) == self.max_sentences:
                    break
        with progress("Parsing silver sentences", len(sentences)) as advance:
            parses = Parser("amr", self.parser).parse(list(sentences), advance)
        # A parse of several graphs says that the text was not one sentence.
        graphs = {text: one.structure for text, one in zip(sentences, parses, strict=True) if one.structure}
        pairs = [(text, read_amr(graph)) for text, graph in graphs.items() if "\n" not in graph]
        if not pairs:
            cause = f"none was parsed: {parses[0].problem}" if parses else "it holds no sentence of 3 to 100 words."
            raise InputError(f"data.silver: the text gives no pair; {cause}")
        if left_out := len(sentences) - len(pairs):
            warn(f"{left_out:,} of {len(sentences):,} silver sentences were not parsed, and are left out.")
        counts["failed"] = sum(one.failed for one in parses)
        counts["repaired"] = sum(one.repaired for one in parses)
        return pairs, {"pairs": len(pairs), "not_parsed": left_out, **counts}

    def _ready_pairs(self, is_allowed: Callable[[str], bool]) -> tuple[list[tuple[str, penman.Tree]], dict[str, int]]:
        """A parser's slips are mended, as they are when it runs here."""
        counts = Counter(dict.fromkeys(("not_parsed", "not_sentences", "repeated", "held_out", "repaired"), 0))
        pairs: dict[str, penman.Tree] = {}
        for item in (item for file in find_files(self.graphs or []) for item in read_items(file)):
            text, reading = text_of(item), repair_amr(item)
            if reading.graph is None:
                counts["not_parsed"] += 1
            elif text in pairs or not is_allowed(text):
                counts["repeated" if text in pairs else "held_out"] += 1
            else:
                pairs[text] = reading.graph
                counts["repaired"] += bool(reading.repairs)
                if len(pairs) == self.max_sentences:
                    break
        if not pairs:
            raise InputError("data.silver.graphs: no graph can be used. Give PENMAN graphs below `# ::snt` lines.")
        if counts["not_parsed"]:
            warn(f"{counts['not_parsed']:,} silver graph(s) are missing or unreadable, and are left out.")
        return list(pairs.items()), {"pairs": len(pairs), **counts}

    def _hub(self) -> list[Source]:
        if self.dataset is None:
            return []
        task = TaskConfig(name="silver", instruction="-", inputs=[self.column or "text"], dataset=self.dataset)
        return next(iter(open_sources(task).values()))

    def _texts(self) -> Iterator[str]:
        column = column_key(self.column or "text")
        for source in self._hub():
            for row in source.rows([column]):
                if column not in row.values:
                    raise InputError(f"{unknown('column', column, row.values)} Set `data.silver.column`.", source.name)
                yield str(row.values[column] or "")
        for file in find_files(self.files or []):
            yield from (item.text for item in read_texts(file, self.column))


def _sentences(texts: Iterator[str]) -> Iterator[str]:
    import spacy

    splitter = spacy.blank("en")
    splitter.add_pipe("sentencizer")
    splitter.max_length = 1 << 30  # the limit guards a parser's memory, and there is no parser here
    for line in splitter.pipe(line for text in texts for line in text.splitlines()):
        yield from filter(None, (" ".join(sentence.text.split()) for sentence in line.sents))


def text_of(item: Item) -> str:
    """A graph's sentence, without markup. Raises if it has none."""
    text = " ".join(_MARKUP.sub("", item.metadata.get("snt") or item.metadata.get("tok") or "").split())
    if not text:
        raise InputError("the graph has no sentence. Add a `# ::snt` line above it.", item.path, item.line)
    return text

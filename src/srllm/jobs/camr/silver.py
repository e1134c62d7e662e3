"""Silver rows for Chinese: sentences of plain text, each with the graph that a parser gives it."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator

from pydantic import Field

from srllm.core.config import InputPaths, Section
from srllm.core.errors import InputError
from srllm.core.logging import progress, warn
from srllm.core.reading import file_digest
from srllm.jobs.camr.parser import CamrParserConfig, open_parser, writable
from srllm.models.loading import public_name
from srllm.parsing.files import read_texts
from srllm.structures.camr.checks import check_camr, is_chinese
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.items import read_tokens
from srllm.tasks.loading import find_files

_SENTENCE = re.compile(r"[^。！？]+[。！？\s”’」』）]*")
#: Anything shorter is mostly a heading, and anything longer a list or a table that lost its line breaks.
_CHARACTERS = range(4, 201)


class CamrSilver(Section):
    """Plain Chinese text, whose parses are added to the training rows."""

    #: Text files or tables.
    files: InputPaths
    #: The column in which a table has its text.
    column: str | None = None
    #: Take only the first so many sentences.
    max_sentences: int | None = Field(default=None, gt=0)
    #: The parser that makes the graphs.
    parser: CamrParserConfig

    def fingerprints(self) -> list[str]:
        return [*map(file_digest, find_files(self.files)), open_parser(self.parser).fingerprint]

    def graphs(self, is_allowed: Callable[[str], bool]) -> tuple[list[CamrGraph], dict[str, int | str]]:
        """The graphs of the first distinct sentences that are allowed, mended by rule; and the report.

        ``is_allowed`` is given each sentence without its spaces.
        """
        counts = Counter(dict.fromkeys(("not_sentences", "repeated", "held_out"), 0))
        sentences = list(itertools.islice(self._sentences(is_allowed, counts), self.max_sentences))
        parser = open_parser(self.parser)
        with progress("Parsing silver sentences", len(sentences)) as advance:
            parses = list(map(writable, parser.parse(sentences, advance)))
        graphs = [check_camr(one.graph, parser.lexicon).graph for one in parses if one.graph and one.finish == "stop"]
        if not graphs:
            cause = (
                f"none was parsed: {parses[0].problem}" if parses else "it holds no sentence of 4 to 200 characters."
            )
            raise InputError(f"data.silver: the text gives no pair; {cause}")
        if left_out := len(sentences) - len(graphs):
            warn(f"{left_out:,} of {len(sentences):,} silver sentences were not parsed, and are left out.")
        counts["failed"] = sum(one.finish == "failed" for one in parses)
        counts["repaired"] = sum(bool(one.repairs) for one in parses)
        return graphs, {
            "pairs": len(graphs),
            "not_parsed": left_out,
            **counts,
            "parser": public_name(self.parser.model),
        }

    def _sentences(self, is_allowed: Callable[[str], bool], counts: Counter[str]) -> Iterator[tuple[str, ...]]:
        seen = set()
        texts = (entry.text for file in find_files(self.files) for entry in read_texts(file, self.column))
        for found in (found for text in texts for line in text.splitlines() for found in _SENTENCE.findall(line)):
            tokens = read_tokens(found)
            if len(letters := "".join(tokens)) not in _CHARACTERS or not is_chinese(letters):
                counts["not_sentences"] += 1
            elif letters in seen or not is_allowed(letters):
                counts["repeated" if letters in seen else "held_out"] += 1
            else:
                seen.add(letters)
                yield tokens

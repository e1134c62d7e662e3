"""Having a model write training rows for the logic task, and dropping those that nearly copy another."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from srllm.core.config import Section, home_path, load_yaml
from srllm.core.errors import InputError, ModelError
from srllm.core.reading import digest, read_lines, read_text
from srllm.core.tables import read_table
from srllm.core.templates import render
from srllm.models.base import Decoding, Message, Reply, Request
from srllm.models.config import ModelRef, ModelSpec
from srllm.models.loading import open_model
from srllm.models.server import ServerSpec
from srllm.structures.words import words
from srllm.tasks.near_copies import Texts

#: The columns of the makers' own files, so that the `logic` task reads both alike.
TEXT, LABEL = "source_article", "updated_label"
TRIES_PER_ROW = 3
_TEXT_COLUMNS = (TEXT, "argument", "text")
_FEWEST_WORDS = 4
_FOLDER = Path(__file__).parent / "prompts" / "synthesis"
_HEADING = re.compile(
    r"\A(?:topic:[^\n]*+\n|[^\n]*:\**[ \t]*+\n|\W*+(?:argument|sentence|output)\**:\**"
    r"|(?:(?:sure|certainly|okay)\W++)?here(?: is|['’]s) (?:one|an? (?:\w++ )?(?:argument|example))\b[^\n:.]*+:)",
    re.I,
)
#: A paragraph about the argument, which would give its label away.
_REMARK = re.compile(
    r"\n\s*+[*(]*+(?:(?:note|explanation)\**:|this (?:argument|example|statement)\b|the (?:mistake|error|flaw)\b)", re.I
)
_QUOTED = re.compile(r'["“]([^"“”]*+)["”]')
_REFUSAL = re.compile(
    r"\bas an ai\b|\A[^.!?]{0,30}\bI(?: can['’]?t| cannot| won['’]t|['’]m unable to| am unable to) "
    r"(?:help with|assist|comply|fulfil|provide|generate|write an argument"
    r"|(?:do|write|create) (?:that|this)[.!]?\Z)",
    re.I,
)


class _Sampling(Decoding):
    max_new_tokens: int = Field(default=128, gt=0)
    temperature: float = Field(default=0.9, gt=0)
    top_p: float = Field(default=0.95, gt=0, le=1)


class SynthesisConfig(Section):
    model: ModelRef
    rows: int = Field(default=10_000, gt=0, le=1_000_000)
    seed: int = 0
    decoding: _Sampling = _Sampling()


@dataclass(frozen=True)
class Fallacy:
    label: str
    definition: str
    names: list[str]
    examples: dict[str, str]

    def conversation(self, theme: str) -> list[Message]:
        messages = [{"role": "system", "content": render(_FOLDER / "instruction.jinja", definition=self.definition)}]
        for topic, argument in [*self.examples.items(), (theme, None)]:
            messages.append({"role": "user", "content": render(_FOLDER / "request.jinja", theme=topic)})
            if argument:
                messages.append({"role": "assistant", "content": argument})
        return messages


@dataclass
class Synthesis:
    rows: list[dict[str, str]] = field(default_factory=list)
    #: How many replies were dropped, by the reason.
    dropped: Counter[str] = field(default_factory=Counter)
    #: How many rows each fallacy still lacked when its tries ran out.
    missing: Counter[str] = field(default_factory=Counter)


def fallacies() -> list[Fallacy]:
    return [Fallacy(label, **entry) for label, entry in load_yaml(read_text(_FOLDER / "fallacies.yaml")).items()]


def read_themes(path: Path | None = None) -> list[str]:
    """The distinct lines of a file, or our own themes."""
    themes = dict.fromkeys(line.strip() for _, line in read_lines(path or _FOLDER / "themes.txt") if line.strip())
    if not themes:
        raise InputError("is empty. Write one theme a line.", path)
    return list(themes)


def read_arguments(path: Path) -> list[str]:
    """The texts in a table that is laid out like LOGIC's files."""
    texts = []
    for row in read_table(path, _TEXT_COLUMNS):
        if (column := next((name for name in _TEXT_COLUMNS if name in row.values), None)) is None:
            problem = f"has no column of arguments. Give a table with one of: {', '.join(_TEXT_COLUMNS)}."
            raise InputError(problem, path, row.line)
        texts.append(str(row.values[column] or ""))
    if not any(texts):
        raise InputError(f"holds no arguments. Give a table with a header, and the column {TEXT}.", path)
    return texts


def synthesize(
    config: SynthesisConfig,
    themes: Sequence[str],
    excluded: Iterable[str] = (),
    advance: Callable[[int], None] = lambda count: None,
) -> Synthesis:
    """Share the rows evenly among the fallacies, and ask again for those that are dropped.

    ``advance`` counts the rows that have had a first reply. The same call makes the same requests, so a job that was
    cut off finds its replies in the cache.
    """
    kinds = fallacies()
    sieve, model, maker = _Sieve(kinds, excluded), open_model(config.model), _name(config.model)
    draws = {kind.label: _draws(kind, themes, config.seed) for kind in kinds}
    wanted = [kinds[row % len(kinds)] for row in range(config.rows)]
    result = Synthesis()
    for attempt in range(TRIES_PER_ROW):
        asked = [(kind, *next(draws[kind.label])) for kind in wanted]
        requests = [request for _, _, request in asked]
        replies = model.generate(requests, config.decoding, None if attempt else lambda *_: advance(1))
        if not result.rows and all(reply.error for reply in replies):
            raise ModelError(f"{maker} answered no request: {replies[0].error}")
        wanted = []
        for (kind, theme, _), reply in zip(asked, replies, strict=True):
            text = _argument(reply.text)
            if reason := sieve.objection(text, reply):
                result.dropped[reason] += 1
                wanted.append(kind)
            else:
                sieve.kept.add(text)
                result.rows.append({TEXT: text, LABEL: kind.label, "theme": theme, "labelled_by": f"model:{maker}"})
    result.missing.update(kind.label for kind in wanted)
    return result


def _draws(fallacy: Fallacy, themes: Sequence[str], seed: int) -> Iterator[tuple[str, Request]]:
    """Every theme once before any comes again, each time with a new seed."""
    chance = random.Random(digest(seed, fallacy.label))
    while True:
        for theme in chance.sample(themes, len(themes)):
            yield theme, Request(fallacy.conversation(theme), chance.getrandbits(31))


def _name(model: ModelSpec) -> str:
    if isinstance(model, ServerSpec):
        return model.name
    # The name reaches a dataset's card, where a path of the user's machine does not belong.
    folder = home_path(model.model_name_or_path)
    return folder.resolve().name if folder.is_dir() else model.model_name_or_path


def _argument(reply: str) -> str:
    """The reply on one line, without a heading, closing remarks, or bold type or quotes round the whole."""
    text = _REMARK.split(_HEADING.sub("", _HEADING.sub("", reply.strip()).strip()))[0]
    text = " ".join(text.split()).strip("* ")
    return quoted[1] if (quoted := _QUOTED.fullmatch(text)) else text


class _Sieve:
    def __init__(self, kinds: Sequence[Fallacy], excluded: Iterable[str]) -> None:
        self.kept, self._excluded = Texts(), Texts(excluded)
        self._examples = Texts(text for kind in kinds for text in [kind.definition, *kind.examples.values()])
        names = "|".join(re.escape(name) for kind in kinds for name in kind.names)
        self._naming = re.compile(rf"\b(?:fallac|{names})")

    def objection(self, text: str, reply: Reply) -> str | None:
        if reply.finish != "stop":
            return "cut off" if reply.finish == "length" else "failed"
        found = words(text.casefold())
        if len(found) < _FEWEST_WORDS:
            return "empty or too short"
        if _REFUSAL.search(text):
            return "refused"
        if self._naming.search(" ".join(found)):
            return "naming a fallacy"
        sources = {"the prompt": self._examples, "an excluded text": self._excluded, "an earlier row": self.kept}
        return next((f"copying {name}" for name, texts in sources.items() if text in texts), None)

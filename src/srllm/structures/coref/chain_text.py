"""Reading chains as the corpus has them, as a submission has them, and in the linear form, even when mixed."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from srllm.core.console import warn
from srllm.core.errors import InputError, unknown
from srllm.structures.coref.chains import ENTITY, LABELS, NO_CHAINS, ROOT, Chain, Mention, is_label
from srllm.structures.repairs import quoted
from srllm.structures.sentences import without_zero_width

_KIND = r"(?i:entity|event)"
_HEADER = rf"(?:(?P<document>\S{{1,200}}?)_r[0-9]++_(?P<kind>{_KIND})|(?P<short>{_KIND})_[0-9]++)(?![^\s:：])"
_OPENING = r":[\w-]{1,60}+\("
_VARIABLE = r"(?P<variable>[^\s()/:]++) *+/ *+"
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
#: A full-width bracket opens a gloss only if it is closed.
_BEFORE_GLOSS = r"[^\s()](?:[^\s()（]|（(?!.{0,500}）))*+"
# The last colon of "p1_r1_entity:root() ..." belongs to the mention.
_HEADING = re.compile(rf"{_HEADER}(?:(?!{_OPENING})[:：])?")
_LISTED = re.compile(
    rf":(?P<label>[\w-]++)\(\)[^\S\n]*+s(?P<sentence>[0-9]{{1,9}})_"
    rf"(?::(?P<role>[^\s()]{{1,60}}?)(?:\([^()\n]*+\)[ _]*+|[ _]++))?"
    rf"{_VARIABLE}(?P<concept>{_STRING}(?![^\s()（])|{_BEFORE_GLOSS})"
    rf"(?: *+[（(](?P<gloss>(?:(?!\s{_OPENING}).)*)[）)])?"
)
_LINEAR = re.compile(
    rf":(?P<label>[\w-]++)\(\s*+s(?P<sentence>[0-9]{{1,9}})\s*+(?::(?P<role>[^\s()]++)\s*+)?"
    rf"\(\s*+{_VARIABLE}(?P<concept>{_STRING}|[^\s()]++)\s*+\)\s*+\)"
)
_BETWEEN = re.compile(rf"(?:\s++|#[^\n]*+|```\w*+|(?i:{NO_CHAINS})\.?(?!\S))*+")
_STRAY = re.compile(rf"\S(?:(?!{_OPENING}|(?<=\s){_HEADER}).)*")


@dataclass(frozen=True, slots=True)
class ChainReading:
    #: By the id in their headers. The linear form has none, and its chains are under "".
    documents: dict[str, list[Chain]]
    #: By document, the line and the text of each stretch that is no header and no mention.
    strays: dict[str, list[tuple[int, str]]]

    @property
    def chains(self) -> list[Chain]:
        return [chain for chains in self.documents.values() for chain in chains]


def read_chains(text: str, path: str | Path | None = None) -> ChainReading:
    """Read a reference. Any fault raises an :class:`InputError` with its line."""
    return _Reader(without_zero_width(text), path, strict=True).run()


def repair_chains(text: str) -> ChainReading:
    """Read a prediction. What cannot be read is left out and listed; an unknown label is kept, and so is wrong."""
    return _Reader(without_zero_width(text), None, strict=False).run()


@dataclass
class _Reader:
    text: str
    path: str | Path | None
    strict: bool
    line: int = 1
    document: str = ""
    has_headers: bool = False
    drafts: list[tuple[str, str, list[Mention]]] = field(default_factory=list)
    strays: dict[str, list[tuple[int, str]]] = field(default_factory=dict)

    def run(self) -> ChainReading:
        start = end = 0
        while (gap := _BETWEEN.match(self.text, end)) and gap.end() < len(self.text):
            self.line += self.text.count("\n", start, gap.end())
            start, end = gap.end(), self._unit(gap.end())
        documents: dict[str, list[Chain]] = {}
        for document, kind, mentions in self.drafts:
            documents.setdefault(document, []).extend([Chain(kind, tuple(mentions))] if mentions else [])
        return ChainReading(documents, self.strays)

    def _unit(self, at: int) -> int:
        if found := _LISTED.match(self.text, at) or _LINEAR.match(self.text, at):
            self._mention(found.groupdict(""))
        elif found := _HEADING.match(self.text, at):
            self.document, self.has_headers = found["document"] or "", True
            self.drafts.append((self.document, (found["kind"] or found["short"]).lower(), []))
        elif found := _STRAY.match(self.text, at):
            self._refuse(
                f"{quoted(found[0])} is neither a header, such as p0001_r1_entity, nor a mention, such as "
                ":root() s1_:arg0_x6 / 猫. Mend it, or start its line with #."
            )
            self.strays.setdefault(self.document, []).append((self.line, found[0].strip()))
        return found.end() if found else len(self.text)

    def _mention(self, parts: dict[str, str]) -> None:
        label = parts["label"].lower()
        if not is_label(label):
            self._refuse(f"{unknown('label', label, LABELS)} Compounds are written as encap_of_alias.")
        if not self.has_headers and (label == ROOT or not self.drafts):
            self._refuse("a mention stands before the first header. Add one, such as p0001_r1_entity.")
            self.drafts.append(("", ENTITY, []))
        if label == ROOT and self.path and any(earlier.label == ROOT for earlier in self.drafts[-1][2]):
            warn(f"{self.path}:{self.line}: the chain has a second root. If a new chain starts here, add its header.")
        node = parts["variable"], parts["concept"], parts["role"], parts.get("gloss", "")
        self.drafts[-1][2].append(Mention(label, int(parts["sentence"]), *node))

    def _refuse(self, problem: str) -> None:
        if self.strict:
            raise InputError(problem, self.path, self.line)

"""First-order logic as a structure that can be parsed, described and put into a prompt."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.reading import unfenced_lines
from srllm.structures.base import Entry, Facts, Structure, refuse_placeholder
from srllm.structures.fol.codec import Formula, read_formula, write_formula
from srllm.structures.fol.describe import describe_formula, formula_facts
from srllm.structures.model_output import answer_part

COLUMNS = ("fol", "formula")
_EXAMPLE = "as in ∀x (Owl(x) → Bird(x))"
_SYMBOLS = "∧∨⊕→↔"
# Words alone, such as "salt and pepper", fit the grammar but are not logic.
_LOGIC = re.compile(rf"\w\(|[∀∃¬=≠<>≤≥∈∉\\{_SYMBOLS}]|\b[A-Za-z]\d* *[&|]|~[A-Za-z]\b")
_APPLIED = r"(?<![\w'’-])[\w'’-]+\((?!e?s\)\s+\w)"
_START = re.compile(
    rf"(?:[(\[¬~!]\s*|-(?=\S)|\bnot ){{0,60}}(?:[∀∃]|\\(?:forall|exists|neg|lnot|text)|{_APPLIED}|"
    rf"\b(?i:forall|all|exists) [a-z]\d?\b|\b\w+ [=≠] )"
)
_DECORATION = re.compile(r"^\s*(?:[-*•>]|\d+[.)])\s+|\*\*|`|\\[()\[\]]|\$(?!\d)|\s{0,20}(?::::|#\s|//).*")
# "Owl(x): x is an owl" and "∀x means for all x" explain a formula's parts.
_GLOSS = re.compile(
    r"(?:¬?[\w'’-]+\([^()]*\)|[∀∃]\w*)[\"']?\s*(?::|[-–—=]\s+[\"']?\w+ \w|"
    r"(?:means?|is|be|represents?|denotes?|stands?|indicates?|says|states)\b)"
)
_EXPLANATION = re.compile(
    r"\W*(?:explanation|where|here,|note|in this|this (?:formula|means|says|reads)|"
    r"the formula (?:means|says|reads|states))\b(?![(-])",
    re.I,
)


def normalise(text: str) -> str:
    return "\n".join(map(write_formula, _formulas(text)))


def extract(reply: str) -> str:
    found: list[str] = []
    for line in _joined(_DECORATION.sub("", line) for line in answer_part(reply, _START).splitlines()):
        if found and _EXPLANATION.match(line):
            break
        if (formula := _formula_in(line)) is not None:
            found.append(normalise(formula))
    if not found:
        raise InputError(f"the reply holds no formula. Write one on a line of its own, {_EXAMPLE}.")
    return "\n".join(dict.fromkeys(found))


def describe(text: str) -> str:
    return "\n".join(map(describe_formula, _formulas(text)))


def facts(text: str) -> Facts:
    return formula_facts(_formulas(text))


def split(path: str | Path) -> Iterator[Entry]:
    """One formula a line."""
    lines = unfenced_lines(path)
    return (Entry(number, None, line) for number, line in lines if line.strip() and not line.lstrip().startswith("#"))


def _formula_in(line: str) -> str | None:
    """What follows the words that introduce a formula. Never a part of one, even if the whole is broken."""
    start = _START.search(line)
    if start is None or _GLOSS.match(line, start.start()):
        return None
    before, formula = line[: start.start()], line[start.start() :]
    lead = before.rpartition(":")[2]
    if re.search(rf"[∀∃¬&|{_SYMBOLS}]|->", lead) or lead.count("(") > lead.count(")"):
        return lead + formula
    if lead.strip(" \"'“") and not re.search(r"\b(?:is|be|as)\W*$", lead):
        # In "If Owl(x) then Bird(x)" or "every Owl(x)", the words are part of what is said.
        return lead + formula if re.search(rf"[∀∃{_SYMBOLS}]", formula) else None
    return formula.rstrip(" .,;\"'”")


def _formulas(text: str) -> list[Formula]:
    refuse_placeholder(text)
    formulas = []
    for line in _joined(text.splitlines()):
        if not _LOGIC.search(line):
            raise InputError(f"{line[:40]!r} is not a formula. Apply predicates to arguments, {_EXAMPLE}.")
        formulas.append(read_formula(line))
    if not formulas:
        raise InputError(f"there is no formula. Write one, {_EXAMPLE}.")
    return formulas


def _joined(lines: Iterable[str]) -> Iterator[str]:
    """The lines that are not blank, with each that carries on a formula joined to the one before."""
    held: list[str] = []
    depth = 0
    for line in filter(None, map(str.strip, lines)):
        if held and not (depth > 0 or line[0] in _SYMBOLS or held[-1].endswith((*_SYMBOLS, "&", "|", "->"))):
            yield " ".join(held)
            held, depth = [], 0
        held.append(line)
        depth += line.count("(") - line.count(")")
    if held:
        yield " ".join(held)


FOL = Structure(
    name="fol",
    title="first-order logic (FOL)",
    normalise=normalise,
    extract=extract,
    describe=describe,
    facts=facts,
    columns=COLUMNS,
    prompts=Path(__file__).with_name("prompts.yaml"),
    split=split,
    joined=lambda formulas: normalise("(" + formulas.replace("\n", ") ∧ (") + ")"),
)

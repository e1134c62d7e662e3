"""Slips of the keyboard in bracketed graphs that have only one reading. They are mended before the text is parsed.

The parser would mend most of them too, but by leaving out or joining what it cannot place: ``:polarity-`` would lose
the negation. Some it would not notice, and ``“Oslo”`` would differ from ``"Oslo"``.
"""

import re
from dataclasses import replace

from srllm.structures.repairs import Faults, quoted

#: A text that parses without a fault has no typo unless it has one of these.
SIGN_OF_TYPO = re.compile(r"[,'“‘–−—‑：]|\(-")
_STRING = r'"(?:[^"\\\n]|\\.){0,1000}+"'
_ROLE = r":[A-Za-z][\w-]{0,60}+"
_VARIABLE = r"[a-z][0-9a-z_]{0,30}+"
_END = r"(?=\s*+(?:[):~,]|\Z))"


def _rule(kind: str, pattern: str, spelling: str) -> tuple[str, re.Pattern[str], str]:
    """A rule with its pattern compiled. The group ``string`` passes over strings, in which anything may stand."""
    return kind, re.compile(f"{pattern}|(?P<string>{_STRING})"), spelling


_RULES = (
    _rule("typo", rf"（(?=\s*+{_VARIABLE}\s*+[/／])|(?<=[a-z0-9])（(?=）\s*+[(（])", "("),
    _rule("typo", r"(?<=[\s)）])：(?=[A-Za-z][\w-]*+[\s(（])", ":"),
    _rule("typo", rf"(\(\s*+{_VARIABLE}\s*+)／", r"\1/"),
    _rule("typo", r"(?<![/\s])[ \t]++# [^\n()]*+(?=\n)", ""),
    _rule("typo", rf"({_ROLE}):(?=\s)", r"\1"),
    _rule("typo", r':((?i:arg|op|snt)) ([0-9]++)(?=\s*+[("])', r":\1\2"),
    _rule("typo", rf"({_ROLE}) -of\b", r"\1-of"),
    _rule(
        "typo",
        rf"(?<=\s)(?<![/(:]\s)(?:: )?(polarity|quant|mode|(?:ARG|op)[0-9]++)(?= (?:{_STRING}|[^\s():]++)\s*+[):])",
        r":\1",
    ),
    _rule("typo", rf":(polarity|wiki)(?:-|\s*+[–−—‑]|\s*+\(-\)){_END}", r":\1 -"),
    _rule("typo", rf":(quant|value|year|month|day)([0-9]++){_END}", r":\1 \2"),
    _rule("typo", rf"({_ROLE}\s++)(?:- |[–−])(?=[0-9])", r"\1-"),
    _rule("typo", r"(/\s*+[a-z][a-z-]*+)(?: -|[–‑])(?=[0-9]{2}[\s)])", r"\1-"),
    _rule("typo", rf'({_ROLE}\s++(?:{_STRING}|[^\s()":,]++)),(?=\s*+:[A-Za-z])', r"\1"),
    _rule(
        "quote",
        rf'({_ROLE}\s++)(?:“([^"“”\\\n]{{1,200}}+)[”"]|"([^"“”\\\n():]{{1,200}}+)”(?=\s*+[):])(?![^"\n:]*+"))',
        r'\1"\2\3"',
    ),
    _rule("quote", rf"""({_ROLE}\s++)[‘']([^"\\\n():]{{1,200}}?)[’']{_END}""", r'\1"\2"'),
    _rule("quote", rf'({_ROLE}\s++)([a-z]++://[^\s()"\\]++|~[0-9][0-9.,]*+)', r'\1"\2"'),
    _rule("quote", rf'({_ROLE}\s++"[^"\\\n():]++)" +"([^"\\\n():]++"){_END}', r"\1 \2"),
    _rule("quote", rf'({_ROLE}\s++"\w++)"(\w++"){_END}', r'\1\\"\2'),
)
#: Chinese words hold full-width brackets too, so one closes a node only where a closing bracket is wanting.
_WIDE_CLOSER = _rule("typo", r"(?P<pair>（[^\s（）()]*+）)|(?<!/ )(?<!/)）(?=[\s()）:]|\Z)", ")")


def mend_typos(faults: Faults) -> None:
    """Replace the text of ``faults.item``, line for line, and report each change."""
    for rule in _RULES:
        _apply(faults, *rule)
    if faults.item.text.count("(") > faults.item.text.count(")"):
        _apply(faults, *_WIDE_CLOSER)


def _apply(faults: Faults, kind: str, pattern: re.Pattern[str], spelling: str) -> None:
    def mended(found: re.Match[str]) -> str:
        if found.lastgroup:
            return found[0]
        meant = found.expand(spelling)
        action = f"read {quoted(meant)}" if meant else "left it out"
        faults.add(kind, f"{quoted(found[0])} is mistyped", action, found.start(), harmless=True)
        return meant

    faults.item = replace(faults.item, text=pattern.sub(mended, faults.item.text))

"""Parsing bracketed graph text into nested nodes. Each fault is reported, and mended where it can be.

One pass of one pattern cuts the text into units as large as ``:role (variable / concept``. The three units that clean
text has are handled in the loop; any other is a fault, which is reported and then mended.
"""

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from srllm.core.errors import InputError
from srllm.structures.items import MAX_DEPTH, MAX_EDGES, MAX_NODES, too_large
from srllm.structures.model_output import graph_span
from srllm.structures.repairs import Faults, quoted
from srllm.structures.typos import SIGN_OF_TYPO, mend_typos

# As in penman: a variable and its branches, of which ("/", concept) is the first. A target is a node or a string.
Branch = tuple[str, Any]
Node = tuple[str, list[Branch]]
_STRING = r'"(?:[^"\\\n]++|\\.)*+"(?![^\s)(:~])'
_ROLE_WITHOUT_COLON = re.compile(r"[A-Za-z][\w-]*+")
_VARIABLE = re.compile(r"[a-z]{1,2}[0-9][0-9x_]*+|[a-z]")
_MARK = r"(?:~(?:[a-z]\.?)?[0-9]++(?:,[0-9]++)*+)?+"
# ":arg0(x4/对)" labels the role only if a target follows; otherwise it is the target.
_LABEL = rf"(?: ?\(\s*+\)| ?\(\s*+x[0-9][0-9x_]*+\s*+(?:/\s*+(?:{_STRING}|[^\s()]*+)\s*+)?+\)(?=\s*+(?:\(|x[0-9])))?+"
_SENSE = re.compile(r"(?<=.)-[0-9]{2,3}$")


@dataclass(frozen=True)
class Dialect:
    """The patterns in which AMR and CAMR differ, and what stands between the words of a concept."""

    symbol: str
    after_value: str
    after_role: str
    joiner: str
    has_aligned_names: bool

    @functools.cached_property
    def units(self) -> re.Pattern[str]:
        value = rf"(?:{self.symbol}|{_STRING}){self.after_value}"
        # Where a value is due, # opens no comment: UMR has concepts such as #Rcp.
        hashed = rf'#[^\s"()/:~]*+{self.after_value}'
        role = rf':[^\W\d][^\s"()/:~]*+{self.after_role}'
        node = rf"(\()\s*+({self.symbol})?+(?:\s*+/\s*+({value}|{hashed})?+)?+"
        odd = rf'{role}|/\s*+(?:{value})?+|:\s++[A-Za-z][\w-]*+(?=\s*+\()|[:~]{self.symbol}|"[^"():\n]*+|\S'
        return re.compile(rf"\s*+(?:(\)++)|({role})?+\s*+(?:{node}|({value}|(?(2){hashed}|(?!))))|({odd}))")


AMR = Dialect(r'[^\s"()/:~#][^\s"()/:~]*+', _MARK, _MARK, joiner="-", has_aligned_names=False)
CAMR = Dialect(r'[^\s"()/:]++', "", _LABEL, joiner="", has_aligned_names=True)


@dataclass(frozen=True, slots=True)
class ParsedGraph:
    """``subtrees`` are in the order of the text, root first. One may still lack its variable ("") or its concept."""

    subtrees: list[Node]
    atoms: list[str]


def parse(faults: Faults, dialect: Dialect) -> ParsedGraph:
    """Parse the text of ``faults.item``. Typos are looked for only where there may be one, since that is slow."""
    if not SIGN_OF_TYPO.search(faults.item.text):
        with contextlib.suppress(InputError):
            return _Parser(Faults(faults.item, strict=True), dialect).run()
    mend_typos(faults)
    return _Parser(faults, dialect).run()


def concept_of(subtree: Node) -> str | None:
    branches = subtree[1]
    return branches[0][1] if branches and branches[0][0] == "/" else None


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquote(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1 : value.rfind('"')]) if value.startswith('"') else value


class _Parser:
    def __init__(self, faults: Faults, dialect: Dialect) -> None:
        self.faults, self.dialect, self.text = faults, dialect, faults.item.text
        self.start, end = graph_span(faults)
        # Trailing space would be scanned again from each of its characters.
        self.end = self.start + len(self.text[self.start : end].rstrip())
        self.units: list[tuple[str, ...]] = dialect.units.findall(self.text, self.start, self.end)
        self.subtrees: list[Node] = []
        self.atoms: list[str] = []
        self.open: list[list[Branch]] = []
        self.waiting_role = (-2, "")

    def run(self) -> ParsedGraph:
        subtrees, atoms, stack = self.subtrees, self.atoms, self.open
        for at, (closers, role, opener, variable, concept, atom, _) in enumerate(self.units):
            if opener and (role if stack else at == 0):
                branches = [("/", concept)] if concept else []
                subtrees.append(subtree := (variable, branches))
                if stack:
                    stack[-1].append((role, subtree))
                stack.append(branches)
                if len(stack) > MAX_DEPTH:
                    raise too_large(MAX_DEPTH, "levels")
            elif closers and len(closers) <= len(stack):
                del stack[-len(closers) :]
            elif role and stack:
                stack[-1].append((role, atom))
                atoms.append(atom)
            elif not self._mend(at):
                break
        self._finish()
        return ParsedGraph(subtrees, atoms)

    def _finish(self) -> None:
        if len(self.subtrees) > MAX_NODES:
            raise too_large(MAX_NODES, "nodes")
        if len(self.subtrees) + len(self.atoms) - 1 > MAX_EDGES:
            raise too_large(MAX_EDGES, "relations")
        if self.open:
            problem = f"the graph ends with {len(self.open)} of its brackets open"
            self.faults.add("cut-off", problem, "closed them", self.end)

    @functools.cached_property
    def _matches(self) -> list[re.Match[str]]:
        """The units again with their places, which only a fault needs."""
        return list(self.dialect.units.finditer(self.text, self.start, self.end))

    def _space_before(self, at: int) -> str:
        unit = self._matches[at][0]
        return unit[: len(unit) - len(unit.lstrip())]

    def _report(self, at: int, kind: str, problem: str, action: str) -> None:
        self.faults.add(kind, problem, action, self._matches[at].start() + len(self._space_before(at)))

    def _mend(self, at: int) -> bool:
        """Deal with a unit that does not belong where it stands. False means that the graph has ended."""
        closers, role, opener, _, _, atom, odd = self.units[at]
        if closers:
            self._report(at, "bracket", "a closing bracket has no opening one", "left it out")
            self.open.clear()
        elif not self.subtrees:
            self._report(at, "bracket", "the graph has no opening bracket", "added one")
            self._open("", atom, "")
        elif not self.open and role:
            self._report(at, "bracket", f"the graph is closed before {quoted(role)}", "attached the rest to the root")
            self.open.append(self.subtrees[0][1])
            self._attach(at, role)
        elif not self.open or (atom and "\n" in self._space_before(at) and not self._is_role(at)):
            rest = self.text[self._matches[at].start() : self.end]
            self._report(at, "chatter", f"{quoted(rest)} stands after the graph", "left it out")
            return False
        elif opener:
            self._roleless(at)
        elif atom:
            self._word(at, atom)
        else:
            self._odd(at, odd)
        return True

    def _open(self, role: str, variable: str, concept: str) -> None:
        self.subtrees.append(subtree := (variable, [("/", concept)] if concept else []))
        if self.open:
            self.open[-1].append((role, subtree))
        self.open.append(subtree[1])
        if len(self.open) > MAX_DEPTH:
            raise too_large(MAX_DEPTH, "levels")

    def _attach(self, at: int, role: str) -> None:
        _, _, opener, variable, concept, atom, _ = self.units[at]
        if opener:
            self._open(role, variable, concept)
        else:
            self.open[-1].append((role, atom))
            self.atoms.append(atom)

    def _role_before(self, at: int) -> str:
        return self.waiting_role[1] if self.waiting_role[0] == at - 1 else ""

    def _roleless(self, at: int) -> None:
        role = self._role_before(at)
        if not role and self.open[-1]:
            self._report(at, "missing-role", f"the node {quoted(self.units[at][3])} has no role", "gave it :mod")
        self._attach(at, role or ":mod")

    def _is_role(self, at: int) -> bool:
        """Whether a bare word stands just before a node that has no role."""
        if at + 1 == len(self.units) or not _ROLE_WITHOUT_COLON.fullmatch(self.units[at][5]):
            return False
        _, role, opener, _, concept, _, _ = self.units[at + 1]
        return bool(opener and concept and not role)

    def _word(self, at: int, word: str) -> None:
        if self._is_role(at):
            self._report(at, "missing-role", f"the role {quoted(word)} has no colon", "added one")
            self.waiting_role = (at, f":{word}")
        elif not self.open[-1]:
            self._report(at, "missing-concept", f"there is no slash before {quoted(word)}", "added one")
            self.open[-1].append(("/", word))
        elif not self._extend(at, word, " "):
            self._report(at, "stray-text", f"{quoted(word)} has no role", "left it out")

    def _extend(self, at: int, more: str, space: str) -> bool:
        """Add to the concept or constant that stands just before, if one does."""
        role, value = self.open[-1][-1] if self.open[-1] else ("", None)
        if not isinstance(value, str) or "~" in value or more.startswith('"') or self.units[at - 1][0]:
            return False
        if role != "/" and _VARIABLE.fullmatch(value):
            return False
        if role == "/" and space and not value.startswith('"'):
            joined = value + self.dialect.joiner + more
        else:
            joined = quote(unquote(value) + space + more)
        self._report(at, "stray-text", f"{quoted(value + space + more)} is not one value", f"read {quoted(joined)}")
        self.open[-1][-1] = (role, joined)
        return True

    def _odd(self, at: int, unit: str) -> None:
        if unit.startswith('"'):
            self._unclosed(at, unit)
        elif unit.startswith("/") and self._slash(at, unit[1:].strip()):
            pass
        elif re.match(r":\s", unit):
            self._report(at, "missing-role", f"the role {quoted(unit)} has a space in it", "removed the space")
            self.waiting_role = (at, "".join(unit.split()))
        elif re.match(r":[^\W\d]", unit):
            self.waiting_role = (at, unit)
            if at + 1 == len(self.units) or not self.units[at + 1][6].startswith('"'):
                self._report(at, "missing-target", f"the role {quoted(unit)} has no value", "left it out")
        elif len(unit) == 1 or self._space_before(at) or not self._extend(at, unit, ""):
            self._report(at, "stray-text", f"{quoted(unit)} does not belong here", "left it out")

    def _unclosed(self, at: int, unit: str) -> None:
        role, words = self._role_before(at) or ("" if self.open[-1] else "/"), unit[1:].strip()
        kept = bool(role and words)
        self._report(at, "quote", f"the quote in {quoted(unit)} is not closed", "closed it" if kept else "left it out")
        if kept:
            self.open[-1].append((role, quote(words)))

    def _slash(self, at: int, value: str) -> bool:
        """Read ``variable / value`` that stands without an opening bracket."""
        branches = self.open[-1]
        if not value:
            return False
        if not branches:
            if at > 1 or self.units[0][2]:
                self._report(at, "stray-text", f"there is stray text before {quoted(value)}", "left it out")
            branches.append(("/", value))
            return True
        role, variable = branches[-1]
        if role == "/" or not isinstance(variable, str) or not _VARIABLE.fullmatch(variable):
            return False
        if self.dialect.has_aligned_names and branches[0] == ("/", "name") and role.startswith(":op"):
            branches[-1] = (role, f"{variable}/{value}")
        else:
            self._report(at, "bracket", f"the node {quoted(variable)} has no opening bracket", "added one")
            branches.pop()
            self._open(role, variable, value)
        return True


def walk(root: Node) -> Iterator[Node]:
    """Each node in the order of the text. The branches of the node just given may be changed."""
    stack = [(root, 1)]
    while stack:
        subtree, depth = stack.pop()
        if depth > MAX_DEPTH:
            raise too_large(MAX_DEPTH, "levels")
        yield subtree
        stack.extend((target, depth + 1) for _, target in reversed(subtree[1]) if not isinstance(target, str))


def without_empty_nodes(root: Node, faults: Faults) -> Node:
    """Drop each node that has no concept, and let its child take its place. One with several relations is a thing."""
    kept = _pruned(root, faults)
    if kept is None:
        raise InputError(f"{quoted(faults.item.text)} has no concept. Write a node as (variable / concept).")
    return kept


def _pruned(subtree: Node, faults: Faults) -> Node | None:
    variable, branches = subtree
    kept = []
    for role, target in branches:
        if isinstance(target, str) or (target := _pruned(target, faults)):
            kept.append((role, target))
    if concept_of(subtree):
        return variable, kept
    if variable and sum(role != ":ralign" for role, _ in kept) > 1:
        # On another node, its relations would say something that the text does not.
        faults.add("missing-concept", f"{quoted(variable)} has no concept", "made it a thing", faults.last(variable))
        return variable, [("/", "thing"), *kept]
    if variable:
        faults.add("missing-concept", f"{quoted(variable)} has no concept", "left the node out", faults.last(variable))
    else:
        faults.add("bracket", "a pair of brackets has no variable and no concept", "left it out")
    for at, (role, heir) in enumerate(kept):
        if not isinstance(heir, str) and role != ":ralign":
            return heir[0], heir[1] + kept[:at] + kept[at + 1 :]
    return None


def without_sense(concept: str) -> str:
    """``hunt-01`` gives ``hunt``. A concept that has no sense number stays as it is."""
    return _SENSE.sub("", concept)


def has_sense(concept: str) -> bool:
    return _SENSE.search(concept) is not None

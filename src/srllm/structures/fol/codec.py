"""Reading and writing formulas of first-order logic.

The grammar gives a row of operands and connectives, which :func:`_group` nests by precedence. It cannot do that
itself, since how far a quantifier reaches depends on where its variable is used: corpora write both
``∀x Owl(x) → Bird(x)`` and ``∃x Owl(x) → Quiet(barn)``.
"""

import functools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import lark

from srllm.core.errors import InputError

# From the loosest to the tightest.
CONNECTIVES = ("↔", "→", "⊕", "∨", "∧")
MAX_DEPTH = 60
MAX_CHARACTERS = 20_000
_GRAMMAR = r"""
formula: operand (CONNECTIVE operand)*
operand: (NOT | quantifier)* (atom | comparison | "(" formula ")" | "[" formula "]")
quantifier: QUANTIFIER VARIABLES [DOT]
atom: NAME ("(" _arguments ")")?
comparison: term RELATION term
term: NAME ("(" _arguments ")")? | LITERAL
_arguments: (term | phrase) ("," (term | phrase))*
phrase: NAME NAME+

CONNECTIVE.3: /<[-=]+>|[-=]+>|&&?|\|\|?|\/\\|\\\/|[↔⟷⇔⟺≡→⟶⇒⟹⊃⊕⊻∨∧^]|(and|or|xor|implies|iff|AND|OR|XOR|IMPLIES|IFF)\b/
QUANTIFIER.2: /∀|∃!?|(forall|all|exists?|some|FORALL|EXISTS|ForAll|Forall|Exists) +(?=\w)/
RELATION.2: /[!<>=]?=|[≠<≤>≥∈∉]/
NOT.1: /[¬~∼!]|-(?!\d)|(not|NOT)(?![\w'’-])/
VARIABLES: /[a-z](?=[A-Z]\w*\()|\w+( [a-z]\d*)+(?= ?\.| \()|\w+( ?, ?[a-z]\d*\b(?!\(| ?[=≠<>]))*/
DOT: /[.:,]/
NAME: /\w([\w'’+%#°]|[.\/:-](?=\w))*/
LITERAL: /"[^"\n]*"|'[^'\n]*'|“[^”\n]*”|[<>≤≥$€£-]\d([\w%]|\.(?=\d))*/
%ignore /\s+/
"""
_SPELLINGS = {
    spelling: symbol
    for symbol, spellings in {
        "↔": r"⟷ ⇔ ⟺ ≡ iff \leftrightarrow \Leftrightarrow \iff \equiv",
        "→": r"⟶ ⇒ ⟹ ⊃ implies \rightarrow \Rightarrow \to \implies",
        "⊕": r"⊻ xor \oplus",
        "∨": r"| || \/ or \lor \vee",
        "∧": r"& && /\ ^ and \land \wedge",
        "¬": r"\neg \lnot",
        "∀": r"forall all \forall",
        "∃": r"exists exist some \exists",
        "=": "==",
        "≠": r"!= \neq \ne",
        "≤": r"<= \leq \le",
        "≥": r">= \geq \ge",
        "∈": r"\in",
        "∉": r"\notin",
    }.items()
    for spelling in spellings.split()
}
_LATEX_TEXT = re.compile(r"\\(?:text\w*|math\w+|operatorname)\{([^{}]*)\}")
_LATEX_COMMAND = re.compile(r"\\(?:left|right|[Bb]igg?[lr]?|q?quad)\b|(?<!/)\\(?:[,;! ]|[A-Za-z]+)")
_TOO_DEEP = f"the formula is nested more than {MAX_DEPTH} deep. Split it into several."


@dataclass(frozen=True, slots=True)
class Term:
    """A variable or a constant or, with arguments, a function's value."""

    name: str
    arguments: tuple["Term", ...] = ()


@dataclass(frozen=True, slots=True)
class Atom:
    predicate: str
    arguments: tuple[Term, ...] = ()


@dataclass(frozen=True, slots=True)
class Comparison:
    """Two terms and a ``relation``, which is one of = ≠ < ≤ > ≥ ∈ ∉."""

    relation: str
    arguments: tuple[Term, Term]


@dataclass(frozen=True, slots=True)
class Not:
    body: "Formula"


@dataclass(frozen=True, slots=True)
class Quantified:
    """A formula under a ``quantifier``, which is ∀, ∃ or ∃!."""

    quantifier: str
    variable: str
    body: "Formula"


@dataclass(frozen=True, slots=True)
class Compound:
    """Formulas joined by a connective: two by → or ↔, and two or more by ∧, ∨ or ⊕."""

    connective: str
    parts: tuple["Formula", ...]


Formula = Atom | Comparison | Not | Quantified | Compound


def below(node: Formula | Term) -> tuple[Formula | Term, ...]:
    if isinstance(node, Compound):
        return node.parts
    return (node.body,) if isinstance(node, Not | Quantified) else node.arguments


def walk(formula: Formula) -> Iterator[Formula | Term]:
    """Every subformula and term, from left to right."""
    stack: list[Formula | Term] = [formula]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(below(node)))


def free_names(node: Formula | Term) -> frozenset[str]:
    """The constants, and the variables that no quantifier inside ``node`` binds."""
    if isinstance(node, Term) and not node.arguments:
        return frozenset({node.name})
    names = frozenset[str]().union(*map(free_names, below(node)))
    return names - {node.variable} if isinstance(node, Quantified) else names


def write_formula(formula: Formula) -> str:
    """One line in Unicode, which reads back as the same formula."""
    return _write(formula, ())


def _write(node: Formula, later: tuple[Formula, ...]) -> str:
    """A formula's text. ``later`` follows it within the same brackets, and no quantifier may seem to reach that."""
    match node:
        case Atom(predicate, arguments):
            return _applied(predicate, arguments)
        case Comparison(relation, arguments):
            return f" {relation} ".join(_applied(term.name, term.arguments) for term in arguments)
        case Not(body):
            return "¬" + _operand(body, later)
        case Quantified(quantifier, variable, body):
            if any(variable in free_names(part) for part in later):
                return f"({_write(node, ())})"
            return f"{quantifier}{variable} {_operand(body, later)}"
        case Compound(connective, parts):
            return f" {connective} ".join(
                f"({_write(part, ())})" if _needs_brackets(part, connective) else _write(part, parts[at:] + later)
                for at, part in enumerate(parts, 1)
            )


def _needs_brackets(part: Formula, connective: str) -> bool:
    """Whether a part needs brackets under a connective, given only the precedence that every textbook agrees on."""
    return isinstance(part, Compound) and not (connective in "→↔" and part.connective in "∧∨")


def _operand(body: Formula, later: tuple[Formula, ...]) -> str:
    return f"({_write(body, ())})" if isinstance(body, Compound | Comparison) else _write(body, later)


def _applied(name: str, arguments: tuple[Term, ...]) -> str:
    return f"{name}({', '.join(_applied(term.name, term.arguments) for term in arguments)})" if arguments else name


@dataclass(frozen=True, slots=True)
class _Binder:
    quantifier: str
    variables: tuple[str, ...]
    dotted: bool


@dataclass(frozen=True, slots=True)
class _Operand:
    """A formula, and the negations (None) and quantifiers before it, whose reach is not settled yet."""

    prefixes: tuple[_Binder | None, ...]
    core: Formula


def read_formula(text: str) -> Formula:
    """Read one formula. A full stop or semicolon may end it."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the formula has over {MAX_CHARACTERS:,} characters. Split it into several.")
    text = _without_latex(unicodedata.normalize("NFC", text)).strip().rstrip(".;")
    try:
        formula: Any = _parser().parse(text)
    except lark.UnexpectedInput as error:
        raise InputError(_problem(text, error)) from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    # Each level takes a character at the least, so most formulas need no measuring.
    if len(text) > MAX_DEPTH and _is_too_deep(formula):
        raise InputError(_TOO_DEEP)
    return formula


def _without_latex(text: str) -> str:
    def plain(command: re.Match[str]) -> str:
        is_layout = not command[0][1].isalpha() or re.match(r"\\(left$|right$|[Bb]ig|q?quad)", command[0])
        return "" if is_layout else _SPELLINGS.get(command[0], command[0])

    if "\\" not in text:
        return text
    return _LATEX_COMMAND.sub(plain, _LATEX_TEXT.sub(r" \1", text).replace("\\_", "_"))


def _is_too_deep(formula: Formula) -> bool:
    level: list[Formula | Term] = [formula]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in below(node)]
    return bool(level)


def _problem(text: str, error: lark.UnexpectedInput) -> str:
    unclosed = text.count("(") - text.count(")")
    if unclosed > 0:
        return f"the formula lacks {unclosed} closing bracket{'s' * (unclosed > 1)}. Close every '('."
    if unclosed < 0:
        return f"the formula has {-unclosed} more ')' than '('. Balance its brackets."
    if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
        return "the formula ends too early. Finish it, as in ∀x (Owl(x) → Bird(x))."
    at = error.pos_in_stream or 0
    return (
        f"the formula cannot be read from {text[at : at + 20]!r} on (character {at + 1}). "
        "Join predicates such as Owl(x) with ¬ ∧ ∨ ⊕ → ↔, and bind variables with ∀ or ∃."
    )


def _symbol(token: str) -> str:
    spelling = token.strip().lower()
    if len(spelling) > 1 and spelling.endswith(">"):
        return "↔" if spelling.startswith("<") else "→"
    return _SPELLINGS.get(spelling, spelling)


class _Builder(lark.Transformer[lark.Token, Formula]):
    def formula(self, parts: list[Any]) -> Formula:
        return _group(parts[::2], [_symbol(token) for token in parts[1::2]])

    def operand(self, parts: list[Any]) -> _Operand:
        return _Operand(tuple(part if isinstance(part, _Binder) else None for part in parts[:-1]), parts[-1])

    def quantifier(self, parts: list[Any]) -> _Binder:
        return _Binder(_symbol(parts[0]), tuple(parts[1].replace(",", " ").split()), parts[2] == ".")

    def atom(self, parts: list[Any]) -> Atom:
        return Atom(str(parts[0]), tuple(parts[1:]))

    def comparison(self, parts: list[Any]) -> Comparison:
        return Comparison(_SPELLINGS.get(parts[1], str(parts[1])), (parts[0], parts[2]))

    def term(self, parts: list[Any]) -> Term:
        return Term(str(parts[0]), tuple(parts[1:]))

    def phrase(self, parts: list[Any]) -> Term:
        return Term(" ".join(parts))


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="formula", parser="lalr", transformer=_Builder())


def _group(operands: list[_Operand], connectives: list[str]) -> Formula:
    """Settle the reach of each quantifier, the last first, and then nest what is left by precedence."""
    parts = [operand.core for operand in operands]
    for at in reversed(range(len(operands))):
        for prefix in reversed(operands[at].prefixes):
            if prefix is None:
                parts[at] = Not(parts[at])
                continue
            end = _reach(prefix, parts, at)
            body = _nest(parts[at:end], connectives[at : end - 1])
            for variable in reversed(prefix.variables):
                body = Quantified(prefix.quantifier, variable, body)
            parts[at:end], connectives[at : end - 1] = [body], []
    return _nest(parts, connectives)


def _reach(binder: _Binder, parts: list[Formula], at: int) -> int:
    """Where a quantifier's scope ends: after the next operand, or the last in which its variable would be unbound."""
    if binder.dotted and not isinstance(parts[at], Compound):
        return len(parts)
    later = (end for end in range(len(parts), at + 1, -1) if free_names(parts[end - 1]) & set(binder.variables))
    return next(later, at + 1)


def _nest(parts: list[Formula], connectives: list[str]) -> Formula:
    if not connectives:
        return parts[0]
    loosest = min(connectives, key=CONNECTIVES.index)
    cuts = [at for at, connective in enumerate(connectives, 1) if connective == loosest]
    if loosest in "→↔":
        cuts = cuts[:1]  # these group to the right
    spans = zip([0, *cuts], [*cuts, len(parts)], strict=True)
    return Compound(loosest, tuple(_nest(parts[start:end], connectives[start : end - 1]) for start, end in spans))

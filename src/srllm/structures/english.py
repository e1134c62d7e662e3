"""English wording by rule: lists, articles, and the spacing and letter case of sentences."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from srllm.structures.items import without_zero_width

NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?")
_VOWEL_SOUND = re.compile(r"(?!uni[^mn]|us[eu]|ut[ei]|eu|one\b|U[A-Z])(?i:[aeiou]|hour|hon[eo]|heir)|[FHLMNRSX][A-Z]")
#: Raise it with any change to what these functions give, so that earlier scores are made again.
RULES = 2
_SEPARATOR = re.compile(r"<\s*(?:sep|(?::\s*){4})\s*>", re.I)
_ESCAPE = re.compile(r"& ?(amp|apos|quot|lt|gt|# ?\d{2,5}) ?;", re.I)
_BRACKET = re.compile(r"- ?([lr][rsc]b) ?-", re.I)
_BRACKETS = {"lrb": "(", "rrb": ")", "lsb": "[", "rsb": "]", "lcb": "{", "rcb": "}"}
_QUOTES = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "`": "'"})
_CLOSED = re.compile(r"[.!?][\"'”’)\]\s]*$")
_SPACING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r" ?@([-,.])@ ?", r"\1"),  # Moses marks where it split a word
        (r"(?i)(?<=\w) (n) ?(['’]) ?(t)\b", r"\1\2\3"),
        (r"(?i)(?<=[\w.)]) (['’]) ?(s|t|re|ve|ll|d|m)(?![\w'’-]|\.\w)", r"\1\2"),
        (r'(?:(?<!\S)" ([^"]*?) "(?!\S))', r'"\1"'),
        (r"(?<!\S)[`'] ([^`']*?) '(?!\S)", r"'\1'"),
        (r"(?<=s) '(?!\S)", "'"),
        (r" ` ", "'"),
        (r"\b(\d{1,3}) \. (?=\d)", r"\1."),
        (r"\b(\d{1,3}) , (?=0\d\d\b)", r"\1,"),
        (r" ([,.;:!?%)\]}]+)(?!\w)", r"\1"),
        (r"([(\[{]) ", r"\1"),
        (r"([$£€#]) (?=\d)", r"\1"),
    )
]
_ATOM = re.compile(r"(\s*)(\w+|\S)")
_ENDS = ".!?"
_CLITIC = re.compile(r"(?<=[\w.]) ?' ?(?=(?:s|t|re|ve|ll|d|m)\b(?!-))", re.I)


def word_list(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = word_set("not n't n’t no never neither nor none nobody nothing nowhere cannot without")


def listed(items: Sequence[str], conjunction: str = "and", *, comma: bool = False) -> str:
    """``a, b and c``. ``comma`` puts one before the conjunction, for items that hold conjunctions themselves."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])}{',' * comma} {conjunction} {items[-1]}"


def indefinite(phrase: str) -> str:
    return f"{'an' if _VOWEL_SOUND.match(phrase.lstrip('-')) else 'a'} {phrase}"


def with_s(word: str) -> str:
    """A regular noun's plural, or a regular verb's third person."""
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search(r"(s|x|z|ch|sh|[gd]o)$", word) else "s")


def ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


_TITLES = word_set("mr mrs ms dr prof st mt vs")
#: Words whose capital tells nothing of a name. They also often open a sentence.
_SMALL = word_set(
    "a an the this that these those there it its he his him she her they their them we our you your one some many most "
    "all both each in on at of for from to by with as after before during since while when where which who if and but "
    "or so then however although though because also is was are were"
)
#: A sentence's first word is seldom a name if one of these follows it, as in "Born in".
_AFTER_PARTICIPLES = word_set("in on at by as from for to with the a an")


def readable(text: str) -> str:
    """Undo tokenisation, ``-LRB-``, ``&apos;`` and the marks between sentences. Letter case stays as it is."""
    text = _ESCAPE.sub(lambda found: html.unescape(found[0].replace(" ", "").lower()), without_zero_width(text))
    text = _BRACKET.sub(lambda found: _BRACKETS[found[1].lower()], text)
    parts = [_detokenised(part) for part in _SEPARATOR.split(text) if part.strip()]
    return " ".join([*(part if _CLOSED.search(part) else f"{part}." for part in parts[:-1]), *parts[-1:]])


def evened(text: str, source: str) -> str:
    """A rewriting of the sentence ``source``, in a form that depends only on its words and punctuation.

    Spacing and capitals are taken from the source where it has them, because parsers and encoders rely on both.
    Each sentence opens with a capital and is closed. Quotation marks are left out.
    """
    guide = _Guide.of(source)
    atoms = [atom.text.lower() for atom in _atoms(text)]
    if not any(map(_is_word, atoms)):
        return ""
    while atoms[-1] in ",;:":
        atoms.pop()
    if not _CLOSED.search("".join(atoms)):
        atoms.append(".")
    written, opens, joined = [], True, True
    for before, atom, after in zip(["", *atoms], atoms, [*atoms[1:], ""], strict=False):
        if _is_word(atom):
            word = guide.spellings.get(atom, "I" if atom == "i" else atom)
            if guide.in_names & {(before, atom, ""), ("", atom, after)}:
                word = word[0].upper() + word[1:]
            written.append(" " * (not joined) + (word[0].upper() + word[1:] if opens else word))
            opens = joined = False
            continue
        mark = guide.marks.get((before, atom, after)) or guide.new_mark(before, atom, after)
        written.append(" " * (mark.space_before and not joined) + atom)
        opens, joined = opens or mark.capital_after, not mark.space_after
    return "".join(written)


@dataclass(frozen=True, slots=True)
class _Atom:
    """A run of letters and digits, or one other character. No tokeniser's choices change a text's atoms."""

    text: str
    is_spaced: bool


class _Mark(NamedTuple):
    """How a punctuation mark is set."""

    space_before: bool
    space_after: bool
    capital_after: bool = False


@dataclass(frozen=True)
class _Guide:
    """How a source sentence spells its words, and sets each mark between its two neighbours. Keys are lower case."""

    spellings: dict[str, str]
    marks: dict[tuple[str, str, str], _Mark]
    #: The words that have a capital as part of a name, each with the neighbour before it or after it.
    in_names: set[tuple[str, str, str]]

    @classmethod
    def of(cls, source: str) -> "_Guide":
        atoms = list(_atoms(source))
        marks = {
            (before.text.lower(), mark.text, after.text.lower()): _Mark(
                mark.is_spaced, after.is_spaced, mark.text in _ENDS and after.text.istitle()
            )
            for before, mark, after in zip(atoms, atoms[1:], atoms[2:], strict=False)
            if not _is_word(mark.text)
        }
        return cls(_spellings([atom.text for atom in atoms if _is_word(atom.text)]), marks, set(_in_names(atoms)))

    def new_mark(self, before: str, mark: str, after: str) -> _Mark:
        if mark in "-/'" or self._is_inside_word(before, mark, after):
            return _Mark(False, False)
        abbreviated = before.isalpha() and any(key[:2] == (before, ".") for key in self.marks)
        ends = mark in _ENDS and (after in _SMALL or not (abbreviated or before in _TITLES))
        return _Mark(mark not in ",.;:!?%)]}", mark not in "([{$£€#", ends)

    def _is_inside_word(self, before: str, mark: str, after: str) -> bool:
        """As in 3.5 and p.m. Numbers that the source has apart may end one sentence and open the next."""
        if mark in ".,:" and before.isdigit() and after.isdigit():
            are_neighbours = any(key[::2] == (before, after) for key in self.marks)
            return are_neighbours or not {before, after} <= self.spellings.keys()
        return mark == "." and len(before) == len(after) == 1 and (before + after).isalpha() and after not in "ai"


def _detokenised(text: str) -> str:
    text = " ".join(re.sub(r"(?<!\w)(?:``|'')(?: '')?|''(?!\w)", '"', text).split())
    for pattern, replacement in _SPACING:
        text = pattern.sub(replacement, text)
    return text


def _atoms(text: str) -> Iterator[_Atom]:
    text = unicodedata.normalize("NFKC", readable(text)).translate(_QUOTES)
    text = re.sub(r"\s*(?:—|-(?: ?-)+)\s*", " - ", text.replace("–", "-"))
    text = re.sub(r"(?i)\b(can)(not)\b", r"\1 \2", text)
    text = _CLITIC.sub("\0", text)  # the one kind of apostrophe that stays
    text = re.sub(r"\.(?:\s*\.)+", ".", re.sub(r"[\"']", " ", text))
    for space, atom in _ATOM.findall(text.replace("\0", "'")):
        yield _Atom(atom, bool(space) and atom not in ",.;:!?)]}")


def _spellings(words: list[str]) -> dict[str, str]:
    """Where the source has a word in two ways, the one with fewer capitals counts."""
    if len(words) > 1 and words[0].istitle() and words[1] in _AFTER_PARTICIPLES:
        words[0] = words[0].lower()
    spellings = {word.lower(): word for word in sorted(words, key=lambda word: -sum(map(str.isupper, word)))}
    return {key: key if key in _SMALL and word.istitle() else word for key, word in spellings.items()}


def _in_names(atoms: list[_Atom]) -> Iterator[tuple[str, str, str]]:
    """As in "A.C. Milan", "Serie A" and "in The Hague". Any other capital may only open a sentence."""
    texts = [atom.text for atom in atoms]
    for before, word, after in zip([".", *texts], texts, [*texts[1:], ""], strict=False):
        if not word.istitle():
            continue
        if before.istitle() and before.lower() not in _SMALL:
            yield before.lower(), word.lower(), ""
        if (word, after) == ("A", ".") or (after.istitle() and _is_word(before)):
            yield "", word.lower(), after.lower()


def _is_word(atom: str) -> bool:
    return atom[:1].isalnum() or atom[:1] == "_"

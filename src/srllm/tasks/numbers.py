"""Finding the number that answers a question, in a reply or in a worked solution.

Each value has one spelling, so equal answers have equal texts: ``4,000.0`` is ``4000`` and ``1/2`` is ``0.5``.
"""

import re
import unicodedata
from decimal import Context, Decimal
from fractions import Fraction

from srllm.structures.model_output import without_thinking
from srllm.tasks.answers import marked_answer, stated_answer

_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,20}(?!\d)|\d{1,60}(?!\d))(?:\.\d{1,60})?|\.\d{1,60}"
#: A minus sign that follows a word or a bracket is a hyphen or a subtraction.
_NUMBER = re.compile(
    rf"(?:(?<![\w)])(?P<minus>-))?[$€£¥]?(?P<owed>(?<=[$€£¥])-)?(?<![\d.A-Za-z_^])"
    rf"(?:(?P<whole>\d{{1,60}}) (?=\d+/\d))?(?P<digits>(?:{_DIGITS})(?:[eE][-+]?\d{{1,2}}(?!\d))?)"
    rf"(?:/(?P<below>[1-9]\d{{0,59}}))?(?: ?(?P<scale>thousand|million|billion)\b)?"
)
_SCALES = {None: 1, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_LATEX_FRACTION = re.compile(r"(\d)?\\[dt]?frac\s*(?:\{(-?[\d.,]+)\}|(\d))\s*(?:\{(\d+)\}|(\d))")
#: What makes a number only a part of a value, as in ``2\\sqrt{3}``, ``2^{10}``, ``1e999`` and ``\\frac{\\pi}{2}``.
_FORMULA_BEFORE = re.compile(r"(?:\\(?:sqrt|[dt]?frac|log|ln)(?![a-z])[^$=]{0,30}|[√π]\W{0,2}|\d[eE][-+])\Z")
_FORMULA_AFTER = re.compile(
    r"(?:,|[eE][-+]?)\d|\s*(?:\\(?:sqrt|pi|[dt]?frac)(?![a-z])|[√π]|(?:\\times|\\cdot|[×*+^])[\s{]*-?\d)"
)
_HEDGE = re.compile(r"\W{0,4}(?:or|to|-)\W{0,4}\d")
#: What may stand beside a gold number: a percent sign, or the dollar signs of LaTeX.
_BESIDE_GOLD = " \t$%.+"


def read_number(reply: str, question: str = "") -> str | None:
    """The number that the reply marks or states as its answer, or else the one in its conclusion.

    ``None`` if it hedges, gives a formula or has none. Numbers of the ``question`` count last in a conclusion.
    """
    stated = stated_answer(reply)
    if stated is None:
        return _concluded(_plain(without_thinking(reply)), set(map(_spelt, _NUMBER.finditer(_plain(question)))))
    stated = re.sub(rf"\bnot (?:{_DIGITS})", "", _plain(stated))
    line = next((line for line in stated.splitlines() if _NUMBER.search(line)), "")
    # As in "The answer is 3 + 4 = 7".
    first = _NUMBER.search(line, line.rfind("=") + 1) or _NUMBER.search(line)
    return _value(first) if first and not _HEDGE.match(line, first.end()) else None


def _concluded(text: str, given: set[str]) -> str | None:
    """In the last sentence with a number: the one in bold, or else the result of its sum, or else the last new one."""
    sentence = next(filter(_NUMBER.search, reversed(re.split(r"(?<=[.!?])\s|[\n。]", text))), "")
    marked = [*sentence.split("**")[1::2][::-1], *sentence.split("=")[1:][-1:]]
    if found := next(filter(None, map(_NUMBER.search, marked)), None):
        return _value(found)
    numbers = list(_NUMBER.finditer(sentence))
    return next(map(_value, reversed([number for number in numbers if _spelt(number) not in given] or numbers)), None)


def _value(found: re.Match[str]) -> str | None:
    """``None`` for a number in a formula, which is not worked out."""
    before = found.string[max(0, found.start() - 40) : found.start()]
    return None if _FORMULA_BEFORE.search(before) or _FORMULA_AFTER.match(found.string, found.end()) else _spelt(found)


def gold_number(answer: str) -> str | None:
    """The number that is the whole answer, or that a worked solution marks. Nothing is guessed."""
    text = _plain(marked_answer(answer) or answer).rstrip(_BESIDE_GOLD).lstrip(" \t$+")
    found = _NUMBER.fullmatch(text)
    return _spelt(found) if found else None


def _plain(text: str) -> str:
    """Without LaTeX's ways of writing numbers, full-width digits or typeset signs."""
    text = re.sub(r"(?<=\d)(?:[\u00a0\u2009\u202f]|\\[ ;])(?=\d{3}(?!\d))", ",", text)
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", re.sub("(?=[²³])", "^", text)))
    text = re.sub(r"\\[,!]|\\(?=[$%])", "", text.replace("{,}", ",")).replace("−", "-").replace("⁄", "/")
    return _LATEX_FRACTION.sub(lambda found: found.expand(r"\1 \2\3/\4\5").lstrip(), text)


def _spelt(found: re.Match[str]) -> str:
    value = Fraction(found["digits"].replace(",", "")) / int(found["below"] or 1) + int(found["whole"] or 0)
    value *= _SCALES[found["scale"]] * (-1 if found["minus"] or found["owed"] else 1)
    exact = Context(prec=400)
    decimal = exact.divide(Decimal(value.numerator), Decimal(value.denominator))
    return f"{decimal:f}" if Fraction(decimal) == value else str(value)

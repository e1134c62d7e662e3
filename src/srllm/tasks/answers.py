"""A task's labels, and finding the answer in what a model writes."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from srllm.core.errors import InputError, unknown
from srllm.structures.model_output import answer_part, without_thinking

_MARK = re.compile(
    r"(?:^[ \t#>*-]*+|(?<=[.!?] )\**+)(?:(?:so|therefore|thus),? )?(?:the |my )?(?:final |correct )?"
    r"answer(?: is)?\**+:(?:\*+(?=\s))?|<answer>",
    re.IGNORECASE | re.MULTILINE,
)
_SAID = re.compile(
    r"(?:\b(?:the|my) (?:final |correct )?answer is|@placeholder\W? (?:is|stands for|refers to)):?\s", re.I
)
_LEAD_IN = re.compile(
    r"\A[^\n]{0,160}:\**+[ \t]*+\n"
    r"|\A\**(?:(?:sure|certainly)\W++)?(?:here is |here's )?(?:the )?"
    r"(?:\w++ )?(?:translation|summary)(?: (?:\(|(?:is|of|in|into|to|from|for|would)\b)[^\n:]{0,80})?\**:\**",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(r"\n[ \t]*+\n[*(]*(?:note\b|explanation\b|let me know|i hope|this translation)", re.IGNORECASE)
_QUOTED = re.compile(r'["“„«]([^"“”„«»]*+)["”“»]\.?')
_BOLD = re.compile(r"\*\*([^*]++)\*\*")
_MARKED = re.compile(r"['‘*]([^*]+)['’*]\.?")
_ANYTHING = re.compile(r"\S")
MOST_LABELS = 200
_NOT_DENIED = "".join(
    rf"(?<!{denial} )"
    for denial in (r"\bnot", "n't", r"\bnot a", r"\bnot an", "not very", r"\bno", "neither", r"\bnor")
)
_GOES_ON = "because|since|as|and|or|but|for|is|it|they|the|this|there"
#: As in "the answer is a guess" and "the answer is no longer sure", which answer neither A nor no.
_NOT_AN_IDIOM = rf"(?!a (?!(?:{_GOES_ON})\b)[a-z]|no (?:longer|doubt)\b)"
#: As in "there is no link", which does not answer no.
_DETERMINER = re.compile(rf"no (?!(?:{_GOES_ON})\b)[a-z]")


def after_reasoning(reply: str) -> str:
    """What follows the last "Answer:", or else the whole reply."""
    return _MARK.split(without_thinking(reply))[-1].partition("</answer>")[0]


def final_answer(reply: str) -> str:
    """What comes :func:`after_reasoning`, or its fenced blocks if it has any."""
    return answer_part(after_reasoning(reply), _ANYTHING).strip()


def read_text(reply: str, heading: str = "", *, quoted_input: bool = False) -> str | None:
    """A free text without its lead-in, its ``heading`` and closing remarks.

    Quotes round the whole of it go too, unless they may come from the input.
    """
    text = _SIGN_OFF.split(final_answer(reply))[0]
    text = _LEAD_IN.sub("", text, count=1).strip()
    if heading:
        text = re.sub(rf"(?i)\A\**{re.escape(heading)}\**:\**\s*", "", text)
    for wrapping in (_BOLD,) if quoted_input else (_BOLD, _QUOTED):
        if found := wrapping.fullmatch(text):
            text = found[1].strip()
    return text or None


def read_phrase(reply: str) -> str | None:
    """A short answer: one line, or what that line says the answer is."""
    text = _SAID.split(read_text(reply) or "")[-1].strip().partition("\n")[0]
    if found := _BOLD.match(text) or _QUOTED.fullmatch(text) or _MARKED.fullmatch(text):
        text = found[1]
    return text.strip("` \t") or None


def label_key(value: Any) -> str:
    """Labels are compared without letter case or outer spaces, and ``1.0`` is ``1``."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", str(value).strip().casefold())


class Labels:
    """Maps a source's labels to answers. Without renamings it learns them, until :meth:`close` is called."""

    def __init__(self, renamings: Mapping[str, str | None] | None) -> None:
        self._learning = self._learnt = renamings is None
        given = self.given = dict(renamings or {})
        self._answers: dict[str, str | None] = {label_key(answer): answer for answer in given.values() if answer}
        self._answers |= {label_key(label): answer for label, answer in given.items()}

    @property
    def answers(self) -> list[str]:
        found = list(dict.fromkeys(answer for answer in self._answers.values() if answer))
        return sorted(found) if self._learnt else found

    @property
    def aliases(self) -> dict[str, str]:
        """What else a model may call an answer: its label in the source, or the number that the answer ends in."""
        numbered = {found[0]: answer for answer in self.answers if (found := re.search(r"\d+$", answer))}
        if len(numbered) == len(self.answers):
            return numbered
        return {label: answer for label, answer in self.given.items() if answer and label != answer}

    def close(self) -> None:
        self._learning = False

    def __contains__(self, label: Any) -> bool:
        return label_key(label) in self._answers

    def of_classes(self, names: Sequence[str], source: str) -> list[str]:
        """What stands for each class of a Hub dataset: its name, unless the task renames the number instead."""
        given = set(map(label_key, self.given))
        if given.issuperset(map(label_key, names)):
            return list(names)
        for number, name in enumerate(names):
            by_number, by_name = self._answers.get(str(number)), self._answers.get(label_key(name))
            if by_number and by_name and by_number != by_name:
                problem = f"calls its class {number} {name!r}, but the task's `labels` take it for {by_number!r}."
                raise InputError(f"{problem} Give `labels` by the dataset's names: {', '.join(names)}.", source)
        return [str(number) if number in self else name for number, name in enumerate(names)]

    def answer(self, label: Any, path: str, line: int) -> str | None:
        """The answer for a label, or ``None`` if the row has none."""
        key = "" if label is None or label != label else label_key(label)
        if key and key not in self._answers:
            if not self._learning:
                problem = unknown("label", str(label), self._answers)
                raise InputError(f"{problem} Correct it, or rename it under the task's `labels`.", path, line)
            if len(self._answers) == MOST_LABELS:
                raise InputError(f"has over {MOST_LABELS} labels. Check the task's `label` column.", path, line)
            self._answers[key] = key if key.lstrip("-").isdigit() else str(label).strip()
        return self._answers.get(key)


def read_answer(reply: str, answers: Sequence[str], aliases: Mapping[str, str] | None = None) -> str | None:
    """The one answer that a reply gives, or ``None`` if it gives none or hedges between several.

    What follows the last "Answer:" is read alone, if there is one. An alias counts only where nothing else is said,
    since a number may as well open a list.
    """
    text = _spaced(final_answer(reply))
    answer = _named(_spaced(after_reasoning(reply)), answers) or _named(text, answers)
    alone = re.fullmatch(r"[^\w-]*+(?:(?:the )?(?:answer|label|output|class)(?: is)?[^\w-]*+)?(-?\w++)\W*+", text)
    by_alias = {_spaced(alias): named for alias, named in (aliases or {}).items()}
    return answer or (by_alias.get(alone[1]) if alone else None)


def _named(text: str, answers: Sequence[str]) -> str | None:
    """An answer that is stated as one counts first, then one that stands alone at the start, then the only one that is
    set apart, then the only one at all.
    """
    by_key = {_spaced(answer): answer for answer in answers}
    text = _respelt(text, by_key)
    choice = "|".join(map(re.escape, sorted(by_key, key=len, reverse=True)))
    idiom = "" if any(key.startswith(("a ", "no ")) for key in by_key) else _NOT_AN_IDIOM
    named = rf"(?<![\w-])(?<!\d\.){_NOT_DENIED}{idiom}({choice})(?![\w-]|\.\d|: (?:no|false)\.?$)"
    hedge = rf"(?!\W*(?:or|and|/)\W*(?:{choice})\b|, (?:{choice})(?:[.,\n]|$))"
    stated = re.findall(rf"\b(?:answer|label|output)(?: is)?(?:\.\.\.)?[^\w.!?]*?{named}{hedge}", text)
    # A reply that goes through the choices, a line for each, has not chosen the first.
    weighing = re.compile(rf"^[^\w\n]*?({choice})\**:.*", re.MULTILINE)
    if len(set(weighing.findall(text))) > 1:
        text = weighing.sub("", text)
    opening = re.findall(rf"^\W*?{named}{hedge}[^\w\s]*?(?:[.,:;!\n]| [(–—-]| because\b|$)", text)
    apart = {*re.findall(rf"(?m)^[^\w\n]*?{named}[^\w\n]*+$", text), *re.findall(rf"(?<!not )\*\*{named}\.?\*\*", text)}
    mentioned = {
        one[1] for one in re.finditer(named, text) if one[1] != "no" or not _DETERMINER.match(text, one.start())
    }
    found = stated[-1:] or opening or next((list(some) for some in (apart, mentioned) if len(some) == 1), [])
    return by_key[found[0]] if found else None


def _respelt(text: str, names: Collection[str]) -> str:
    """``ad-hominem`` becomes ``ad hominem`` and ``sci-tech`` ``sci/tech``, if those are among the names."""
    for name in names:
        if len(words := re.split(r"(?<=[a-z])[ /-](?=[a-z])", name)) > 1:
            for spelling in set(re.findall("[ /-]".join(map(re.escape, words)), text)).difference(names):
                text = text.replace(spelling, name)
    return text


def _spaced(text: str) -> str:
    """``Choice 1`` is ``choice1``, ``not_entailment`` is ``not entailment``, and British spelling is American."""
    text = text.casefold().replace("’", "'").replace("isation", "ization")
    return re.sub(r"[ \t_]+|(?<=[a-z]{3})(?=\d)", " ", text).strip()

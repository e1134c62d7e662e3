"""A task's labels: what its sources call them, and the answers that a model gives for them."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from srllm.core.errors import InputError, unknown

MOST_LABELS = 200
#: How R, pandas, spreadsheets and databases write a missing value, by :func:`label_key`.
MISSING_MARKS = ("na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "#value!", "#ref!", "#name?", "#div/0!", "?")
#: As Python, Stata and people write one. In other spellings, and beside their kin, these are classes: NONE, + and -.
_DOUBTFUL = re.compile(r"None|undefined|[.–—_]|-+|\?+")
#: A label that shows -1 to be a point on a scale. Lower ones, such as -9 and -100, are marks of missing values too.
_SIGNED = re.compile(r"\+\d+(?:\.\d+)?|-[0-5](?:\.\d+)?")
#: Zero-width spaces, soft hyphens, marks of direction, NULs and a terminal's colours, which come with copied text.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")


def label_key(value: Any) -> str:
    """Labels are compared without letter case, width, Unicode form, spacing, unseen marks or a final full stop.

    ``1.0`` is ``1``.
    """
    text = " ".join(unicodedata.normalize("NFKC", _INVISIBLE.sub("", str(value))).casefold().split())
    return re.sub(r"^(-?\d+)\.0+$|(?<=\w)\.$", r"\1", text)


class Labels:
    """Maps a source's labels to answers. If none is named it learns them, until :meth:`close` is called."""

    def __init__(self, renamings: Mapping[str, str | None] | None) -> None:
        self._learning = self._learnt = not any((renamings or {}).values())
        #: By key, where each label that was learnt first stood.
        self._places: dict[str, tuple[str, int]] = {}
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

    def refuse_missing_marks(self) -> None:
        """Raise if a label that was learnt may as well mean that a row has none. Only the user knows which it is."""
        marks = [key for key in self._places if key in MISSING_MARKS or self._is_out_of_place(key)]
        others = self._places.keys() - {"-1", *marks}
        is_on_a_scale = others in ({"0"}, {"1"}) or any(map(_SIGNED.fullmatch, others))
        if "-1" in self._places and not is_on_a_scale:
            marks.append("-1")
        if marks:
            names = [str(self._answers[key]) for key in marks]
            missing = ", ".join(f"{json.dumps(name)}: null" for name in [*self.given, *names])
            listed = json.dumps(self.answers, ensure_ascii=False)
            raise InputError(
                f"the label {names[0]!r} may mark a missing value. If it does, give the task `labels: {{{missing}}}` "
                f"to leave such rows out. If it is a class, list them all: `labels: {listed}`.",
                *self._places[marks[0]],
            )

    def _is_out_of_place(self, key: str) -> bool:
        """A number such as -9 or -100 is on a scale only if its opposite or the next number up is a label too."""
        if re.fullmatch(r"-[0-9]{1,9}", key) and int(key) < -5:
            return self._places.keys().isdisjoint({key[1:], f"+{key[1:]}", str(int(key) + 1)})
        return bool(_DOUBTFUL.fullmatch(str(self._answers[key]))) and self._places.keys().isdisjoint({"+", "++", "!"})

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
                raise InputError(
                    f"{problem} Correct it, or rename it under the task's `labels`, to null if it is none.", path, line
                )
            if len(self._answers) == MOST_LABELS:
                raise InputError(f"has over {MOST_LABELS} labels. Check the task's `label` column.", path, line)
            self._answers[key] = key if key.lstrip("-").isdigit() else _INVISIBLE.sub("", str(label)).strip()
            self._places[key] = path, line
        return self._answers.get(key)

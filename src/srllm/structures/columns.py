"""Which column of a table is scored. The file's role decides, and where it cannot, the user is asked."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from srllm.core.errors import InputError, option, unknown
from srllm.core.tables import column_key

Role: TypeAlias = Literal["prediction", "reference", "source"]
#: The words that give a column its role: alone, or joined to the name of what it holds, as in ``gold_amr``.
_MARKS: dict[Role, tuple[str, ...]] = {
    "prediction": ("prediction", "predictions", "predicted", "pred"),
    "reference": ("reference", "references", "ref", "gold"),
    "source": ("source", "sources", "input", "complex", "original"),
}
SCORED_COLUMNS = (*_MARKS["prediction"], *_MARKS["reference"])
_ROWS_SAMPLED = 200


@dataclass(frozen=True)
class Contents:
    """How to recognise the columns that hold graphs, say, or texts."""

    noun: str
    #: The usual names that say nothing of a role.
    neutral: Sequence[str]
    #: Whether a cell's text is of this kind.
    resembles: Callable[[str], bool]
    #: For a role, the names that serve, in order, where no column is marked for it.
    stand_ins: Mapping[Role, Sequence[str]] = field(default_factory=dict)
    #: Whether a cell that does not resemble the kind is surely none. A text may be a single word.
    is_notation: bool = True

    def marked(self, role: Role) -> list[str]:
        pairs = [(mark, name) for mark in _MARKS[role] for name in self.neutral]
        return [*_MARKS[role], *(f"{a}_{b}" for a, b in pairs), *(f"{b}_{a}" for a, b in pairs)]

    def names(self, role: Role, named: str | None = None) -> list[str]:
        """The names by which to know a header."""
        usual = [*(name for one in _MARKS for name in self.marked(one)), *self.stand_ins.get(role, ()), *self.neutral]
        return usual if named is None else [column_key(named), *usual]


def choose_column(
    rows: Iterable[Mapping[str, Any]], contents: Contents, role: Role, named: str | None, path: str | Path
) -> str | None:
    """The column ``named``, or else the one for the ``role``. None if no column could be meant.

    Raises :class:`InputError` if several could: a gold column read as the predictions would score 1.
    """
    present, alike, unlike, counts = _survey(rows, contents)
    if named is not None:
        if not present:
            raise InputError(f"is not a table, so it has no column {named!r}. Leave out {_flag(role)}.", path)
        if column_key(named) not in present:
            raise InputError(unknown("column", named, present), path)
        return column_key(named)
    if role != "prediction" and alike and contents.is_notation:
        # A model may write nothing of the kind in any row, but a gold column is what it claims to be.
        present = [name for name in present if name not in unlike]
    # srllm's own commands keep a model's whole reply, and what went wrong, beside the result.
    aside = {"reply", "error"} | ({"output"} if "repairs" in present or "faults" in present else set())
    aside |= {"problem"} if "flags" in present else set()
    present = [name for name in present if name not in aside]
    if role in present:
        return role
    if contents.is_notation:
        # Scored rows count their triples under `predicted` and `gold`.
        present = [name for name in present if name not in counts]
    found = [name for name in present if name in contents.marked(role)]
    found = found or [name for name in contents.stand_ins.get(role, ()) if name in present][:1]
    if not found:
        taken = {name for other in _MARKS for name in contents.marked(other)}
        found = [name for name in present if name not in taken and (name in contents.neutral or name in alike)]
        if not any(name in contents.neutral for name in found):
            found = [name for name in present if name in alike]
            # One system's output is a fair reference for another's.
            if found and (role, found) != ("reference", ["prediction"]):
                raise _unsettled(found, contents, role, path)
    if len(found) > 1:
        raise _unsettled(found, contents, role, path)
    return next(iter(found), None)


class _Survey(NamedTuple):
    #: Every column of any row.
    present: list[str]
    #: Those in which most texts resemble the contents, and those in which none does.
    alike: set[str]
    unlike: set[str]
    #: Those that hold nothing but whole numbers.
    counts: set[str]


def _survey(rows: Iterable[Mapping[str, Any]], contents: Contents) -> _Survey:
    present: dict[str, Any] = {}
    texts, hits = Counter[str](), Counter[str]()
    is_count: dict[str, bool] = {}
    for position, row in enumerate(rows):
        present |= row
        for name, cell in row.items() if position < _ROWS_SAMPLED else ():
            if cell is not None and cell != "":
                is_count[name] = is_count.get(name, True) and str(cell).isdecimal()
            if isinstance(cell, str) and cell.strip():
                texts[name] += 1
                hits[name] += contents.resembles(cell)
    alike = {name for name in texts if 2 * hits[name] >= texts[name]}
    unlike = {name for name in texts if not hits[name]}
    return _Survey(list(present), alike, unlike, {name for name in is_count if is_count[name]})


def _flag(role: Role) -> str:
    return option(f"{role}_column")


def _unsettled(found: Sequence[str], contents: Contents, role: Role, path: str | Path) -> InputError:
    names = " and ".join(map(repr, found))
    doubt = "which are" if len(found) > 1 else "that they are"
    problem = f"has {contents.noun} under {names}, and nothing says {doubt} the {role}s."
    return InputError(f"{problem} Name the column with {_flag(role)}, or call it {role!r}.", path)

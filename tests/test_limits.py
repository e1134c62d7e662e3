import importlib
import re

import pytest

from srllm import InputError
from srllm.core.tables import read_table
from srllm.core.yaml_text import load_yaml
from srllm.matching.graph import labelled
from srllm.metrics.sql_syntax import parse_query
from srllm.structures.amr.text import read_amr, repair_amr
from srllm.structures.camr.reader import read_camr
from srllm.structures.fol.grammar import read_formula
from srllm.structures.pst.tree import read_trees
from tests.support.cards import ROOT

ROWS = re.findall(
    r"\| ([\d,]+) \|.*\| `([\w.]+:[\w.]+)` \|$", (ROOT / "docs/limits.md").read_text("utf-8"), re.MULTILINE
)
LIMITS = {place: int(limit.replace(",", "")) for limit, place in ROWS}
NAMED_LIKE_A_LIMIT = re.compile(r"^(_?(?:MAX_|MOST_|LONGEST_|TIME_LIMIT|LINES_(?:BEFORE|ABOVE|LOOKED))\w*) = \d", re.M)
#: These tune a heuristic or a prompt, and no input is refused or left out because of them.
NOT_LIMITS = {
    "methods.camr.files:_LONGEST_WORD",
    "methods.coref.entities:_MOST_WORDINGS",
    "models.server:_LONGEST_PAUSE",
    "structures.camr.grammar:_LONGEST_SHORTENED_TEXT",
    "structures.camr.grammar:_MOST_DIGITS",
    "structures.camr.spans:_LONGEST_SPLIT_TOKEN",
    "structures.camr.spans:_MOST_KNOWN_PARTS",
    "structures.camr.spans:_MOST_KNOWN_PER_TOKEN",
    "structures.pst.description:_LONGEST_QUOTE",
}


def value_of(place):
    module, _, path = place.partition(":")
    name, _, field = path.partition(".")
    found = getattr(importlib.import_module(f"srllm.{module}"), name)
    if not field:
        return found
    bounds = found.model_fields[field].metadata
    return next(getattr(bound, kind) for bound in bounds for kind in ("le", "max_length") if hasattr(bound, kind))


def test_the_table_has_the_source_s_values():
    assert {place: value_of(place) for place in LIMITS} == LIMITS


def test_the_table_has_every_limit():
    source = ROOT / "src" / "srllm"
    constants = {
        f"{'.'.join(file.relative_to(source).with_suffix('').parts)}:{name}"
        for file in source.rglob("*.py")
        if "report" not in file.parts  # which limits only how much a page shows
        for name in NAMED_LIKE_A_LIMIT.findall(file.read_text("utf-8"))
    }
    assert constants - LIMITS.keys() == NOT_LIMITS


def nested(count):
    return "".join(f"(x{at} / a :arg0 " for at in range(1, count)) + f"(x{count} / a" + ")" * count


def wide(count):
    return "(x1 / a" + "".join(f" :op1 (x{at} / a)" for at in range(2, count + 1)) + ")"


def mended(text):
    if problem := repair_amr(text).problem:
        raise InputError(problem)


#: Each reads something of the size that it is given.
READERS = [
    ("structures.limits:MAX_CHARACTERS", lambda size: read_amr(f"(a / {'b' * (size - 6)})")),
    ("structures.limits:MAX_NODES", lambda size: read_amr(wide(size))),
    ("structures.limits:MAX_NODES", lambda size: read_camr(wide(size))),
    ("structures.limits:MAX_EDGES", lambda size: read_amr(f"(a / b{''.join(f' :op1 {at}' for at in range(size))})")),
    ("structures.limits:MAX_DEPTH", lambda size: read_amr(nested(size))),
    ("structures.limits:MAX_DEPTH", lambda size: read_camr(nested(size))),
    ("structures.repairs:_MOST_REPAIRS", lambda size: mended(f"(a / b{' :op1' * size})")),
    ("matching.graph:MAX_NODES", lambda size: labelled(size, [], [])),
    ("matching.graph:MAX_EDGES", lambda size: labelled(2, [], [(0, str(at), 1) for at in range(size)])),
    ("matching.graph:MAX_LABELS", lambda size: labelled(1, [(0, str(at)) for at in range(size)], [])),
    ("structures.pst.tree:MAX_CHARACTERS", lambda size: read_trees(f"(NN {'a' * (size - 5)})")),
    ("structures.pst.tree:MAX_DEPTH", lambda size: read_trees(f"{'(NP ' * size}a{')' * size}")),
    ("structures.fol.grammar:MAX_CHARACTERS", lambda size: read_formula(f"P({'a' * (size - 3)})")),
    ("structures.fol.grammar:MAX_DEPTH", lambda size: read_formula(f"{'¬' * (size - 2)}P(a)")),
    ("metrics.sql_syntax:MAX_CHARACTERS", lambda size: parse_query(f"SELECT {'a' * (size - 14)} FROM b")),
]


@pytest.mark.parametrize(("place", "read"), READERS, ids=[place for place, _ in READERS])
def test_what_is_at_a_limit_is_read_and_what_is_past_it_is_refused(place, read):
    read(LIMITS[place])
    for size in (LIMITS[place] + 1, LIMITS[place] * 3):
        with pytest.raises(InputError, match=f"{LIMITS[place]:,}"):
            read(size)


def test_a_cell_that_is_too_long_and_endless_nesting_are_refused(tmp_path):
    (table := tmp_path / "table").write_text(f"text,label\n{'a' * (LIMITS['core.tables:_LONGEST_CELL'] + 1)},b\n")
    (deep := tmp_path / "deep").write_text('{"text": ' + "[" * 100_000)
    for read in (lambda: list(read_table(table)), lambda: list(read_table(deep)), lambda: load_yaml("- " * 5_000)):
        with pytest.raises(InputError):
            read()

import pytest

from srllm import InputError
from srllm.core.config import load_yaml
from srllm.core.tables import read_table
from srllm.matching.graph import labelled
from srllm.metrics.sql import parse_query
from srllm.structures.amr.codec import read_amr, repair_amr
from srllm.structures.camr.reader import read_camr
from srllm.structures.fol.codec import read_formula
from srllm.structures.pst.codec import read_trees


def nested(count):
    return "".join(f"(x{at} / a :arg0 " for at in range(1, count)) + f"(x{count} / a" + ")" * count


def wide(count):
    return "(x1 / a" + "".join(f" :op1 (x{at} / a)" for at in range(2, count + 1)) + ")"


def mended(text):
    if problem := repair_amr(text).problem:
        raise InputError(problem)


#: Each limit that docs/reference/limits.md states, with a reader of something of the size that it is given.
READERS = [
    (500_000, lambda size: read_amr(f"(a / {'b' * (size - 6)})")),
    (2_000, lambda size: read_amr(wide(size))),
    (2_000, lambda size: read_camr(wide(size))),
    (10_000, lambda size: read_amr(f"(a / b{''.join(f' :op1 {at}' for at in range(size))})")),
    (200, lambda size: read_amr(nested(size))),
    (200, lambda size: read_camr(nested(size))),
    (5_000, lambda size: mended(f"(a / b{' :op1' * size})")),
    (1_000, lambda size: labelled(size, [], [])),
    (1_500, lambda size: labelled(2, [], [(0, str(at), 1) for at in range(size)])),
    (4_000, lambda size: labelled(1, [(0, str(at)) for at in range(size)], [])),
    (1_000_000, lambda size: read_trees(f"(NN {'a' * (size - 5)})")),
    (150, lambda size: read_trees(f"{'(NP ' * size}a{')' * size}")),
    (20_000, lambda size: read_formula(f"P({'a' * (size - 3)})")),
    (60, lambda size: read_formula(f"{'¬' * (size - 2)}P(a)")),
    (10_000, lambda size: parse_query(f"SELECT {'a' * (size - 14)} FROM b")),
]


@pytest.mark.parametrize(("limit", "read"), READERS)
def test_what_is_at_a_limit_is_read_and_what_is_past_it_is_refused(limit, read):
    read(limit)
    for size in (limit + 1, limit * 3):
        with pytest.raises(InputError, match=f"{limit:,}"):
            read(size)


def test_a_cell_that_is_too_long_and_endless_nesting_are_refused(tmp_path):
    (table := tmp_path / "table").write_text(f"text,label\n{'a' * (16_777_216 + 1)},b\n")
    (deep := tmp_path / "deep").write_text('{"text": ' + "[" * 100_000)
    for read in (lambda: list(read_table(table)), lambda: list(read_table(deep)), lambda: load_yaml("- " * 5_000)):
        with pytest.raises(InputError):
            read()

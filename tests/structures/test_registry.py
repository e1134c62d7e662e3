import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from srllm.core.errors import InputError
from srllm.structures.registry import STRUCTURES

PAIRS = {
    "amr": ("(h / hunt-01 :ARG0 (o / owl))", '(s / sign :value "a) (b")'),
    "pst": ("(S (NP (NNS Owls)) (VP (VBP hunt)))", "(S (NP (NN Dusk)) (VP (VBD fell)))"),
    "dep": ("nsubj(hunt-2, Owls-1) root(ROOT-0, hunt-2)", "nsubj(fell-2, Dusk-1) root(ROOT-0, fell-2)"),
    "fol": ("∀x (Owl(x) → Hunts(x))", "¬Owl(pip)"),
}
each_kind = pytest.mark.parametrize("name", STRUCTURES)


@each_kind
def test_several_structures_come_back_one_a_line(name):
    first, second = PAIRS[name]
    assert STRUCTURES[name].normalise(f" {first.replace(' ', '  ')}\n\n{second}\n") == f"{first}\n{second}"
    assert len(STRUCTURES[name].describe(f"{first}\n{second}").splitlines()) == 2


@each_kind
def test_the_place_of_a_failed_parse_is_called_that(name):
    with pytest.raises(InputError, match="was not parsed"):
        STRUCTURES[name].describe("(())\n")


def test_amr_loses_only_its_markup():
    graph = '# ::snt Oslo\n(c / city~e.1\n  :wiki "Oslo"\n  :name~e.2 (n / name :op1 "Oslo~1"~e.3))'
    assert STRUCTURES["amr"].normalise(graph) == '(c / city :name (n / name :op1 "Oslo~1"))'


@each_kind
@pytest.mark.parametrize(
    "reply",
    [
        "{}",
        '"{}"',
        "Sure (I think), here it is:\n```text\n{}\n```\nAnything else (and/or more)?",
        "The answer is `{}`.",
        "<think>Maybe (S (X a)), (a / b :c d) or Owl(a)?</think>\n**Answer:** {}",
        "1. {}\n\nExplanation:\n- Owl(x): x is an owl\n- (NP (NNS Owls)) and (o / owl) are the subject",
    ],
)
def test_a_structure_is_found_in_a_reply(name, reply):
    assert STRUCTURES[name].extract(reply.format(PAIRS[name][0])) == PAIRS[name][0]


def test_an_explanation_ends_the_formulas_but_a_predicate_named_like_one_does_not():
    reply = "Owl(pip)\nNote(c) → Heard(c)\nThe formula says that Pip is an owl (see Owl(pip) above)."
    assert STRUCTURES["fol"].extract(reply) == "Owl(pip)\nNote(c) → Heard(c)"


@each_kind
def test_every_structure_of_a_reply_is_kept(name):
    assert STRUCTURES[name].extract("First: {}\nSecond: {}".format(*PAIRS[name])) == "\n".join(PAIRS[name])


@each_kind
@pytest.mark.parametrize(
    "prose",
    [
        "",
        "Owls",
        "salt and pepper",
        "(see above)",
        "I cannot (and/or will not) help.",
        "Send the sentence(s) again.",
        "(The owl (a bird) hunts)",
        "Not now!",
        "Owls & bats",
    ],
)
def test_prose_is_never_a_structure(name, prose):
    for read in (STRUCTURES[name].extract, STRUCTURES[name].normalise):
        with pytest.raises(InputError):
            read(prose)


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("amr", "(h / hunt-01 :ARG0 (o / owl) :ARG1 (m / mouse"),
        ("amr", "(h / hunt-01 :ARG0 (o / owl)) :ARG1 (m / mouse))"),
        ("amr", "(h / hunt-01 :ARG0 o)"),
        ("pst", "(S (NP (NNS Owls)) (VP (VBP hunt)"),
        ("pst", "(S (NP (NNS Owls))) (VP (VBP hunt)))"),
        ("dep", "nsubj(hunt-2, Owls-1) root(ROOT-0, hunt-2"),
        ("dep", "nsubj(hunt-2, Owls-1) conj(Owls-1, hunt-2)"),
        ("fol", "∀x (Owl(x) → Hunts(x)"),
        ("fol", "Owl(pip)\nOld(pip) ∧"),
        ("fol", "If Owl(pip) then Hunts(pip)"),
    ],
)
def test_no_part_of_a_broken_structure_passes(name, reply):
    with pytest.raises(InputError):
        STRUCTURES[name].extract(reply)


@each_kind
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_damaged_text_raises_nothing_but_input_errors(name, data):
    text = data.draw(st.sampled_from(PAIRS[name]))
    at, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 4))
    text = text[:at] + data.draw(st.text('()"\\/:-_ \n{}~#a1∀¬', max_size=3)) + text[at + cut :]
    kind = STRUCTURES[name]
    with contextlib.suppress(InputError):
        kind.extract(text)
    try:
        normal = kind.normalise(text)
    except InputError:
        return
    assert kind.normalise(normal) == normal
    assert (kind.describe(normal), kind.facts(normal)) == (kind.describe(text), kind.facts(text))


@each_kind
def test_a_broken_line_spoils_no_other(name, tmp_path):
    first, second = PAIRS[name]
    lines = [first, first[:-1], second, first + ")", second]
    (tmp_path / "in").write_text("\n".join(lines), encoding="utf-8")
    assert list(STRUCTURES[name].read(tmp_path / "in")) == [(at, None, line) for at, line in enumerate(lines, 1)]


def test_indented_trees(tmp_path):
    (tmp_path / "in").write_text("( (S\n  (NP (NN Dusk))\n\n  (VP (VBD fell))\n(ROOT\n  (NP (NN Dawn)))\n")
    assert [entry.line for entry in STRUCTURES["pst"].read(tmp_path / "in")] == [1, 5]


def test_a_list_column_gives_each_member_and_a_missing_cell_keeps_its_place(tmp_path):
    rows = [{"id": "a"}, {"id": "b", "Rules-FOL": ["Owl(pip)", "Old(pip)"]}]
    (tmp_path / "in").write_text("\n".join(map(json.dumps, rows)))
    assert list(STRUCTURES["fol"].read(tmp_path / "in", "rules-fol")) == [
        (1, "a", ""),
        (2, "b.1", "Owl(pip)"),
        (2, "b.2", "Old(pip)"),
    ]


def test_a_table_is_read_from_its_usual_column_or_lists_its_columns(tmp_path):
    (tmp_path / "in").write_text('text,FOL\nPip sees Bo.,"Sees(pip, bo)"\n')
    assert list(STRUCTURES["fol"].read(tmp_path / "in")) == [(2, None, "Sees(pip, bo)")]
    with pytest.raises(InputError, match=r"Name the one to read with .*column.*: fol, text"):
        list(STRUCTURES["pst"].read(tmp_path / "in"))
    with pytest.raises(InputError, match="Did you mean 'text'"):
        list(STRUCTURES["pst"].read(tmp_path / "in", "txt"))


def test_a_header_below_a_title_and_decomposed_accents(tmp_path):
    (tmp_path / "in").write_text("Exported: Monday\n\nid,fol\n7,Old(zoe\u0308)\n", encoding="utf-8")
    [entry] = STRUCTURES["fol"].read(tmp_path / "in")
    assert (entry.line, entry.id, STRUCTURES["fol"].describe(entry.text)) == (4, "7", "Zoë is old.")

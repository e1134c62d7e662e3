import subprocess
import sys

import pytest

from srllm.structures.registry import STRUCTURES
from tests.support.stand_in import in_turn, stand_in

FIRST, LAST = "Hums(ada)", "¬Stings(bo)"


@pytest.fixture
def formulas(tmp_path):
    path = tmp_path / "formulas.txt"
    path.write_text(f"{FIRST}\nHums(ada) ∧ )\n{LAST}\n", encoding="utf-8")
    return path


def test_an_unreadable_item_is_named_and_keeps_its_place(cli, formulas):
    outcome = cli("describe", formulas, "--structure", "fol")
    assert outcome.out.splitlines() == [STRUCTURES["fol"].describe(FIRST), "", STRUCTURES["fol"].describe(LAST)]
    assert "formulas.txt:2: " in outcome.err
    assert "described 2 of 3 items; 1 unreadable" in outcome.err


def test_a_model_rewords_and_fallbacks_are_counted(cli, formulas):
    with stand_in(in_turn("Ada\nhums away.")) as server:
        outcome = cli("describe", formulas, "--structure", "fol", "--server", server.url, "--model", "stand-in")
    assert outcome.out.splitlines() == ["Ada hums away.", "", STRUCTURES["fol"].describe(LAST)]
    assert "formulas.txt:3: the rewording loses" in outcome.err
    assert "1 unreadable; 1 kept the rule text" in outcome.err


def test_a_column_of_a_table(cli, tmp_path):
    (tmp_path / "rows.csv").write_text(f"id,logic\n1,{FIRST}\n")
    outcome = cli("describe", tmp_path / "rows.csv", "--structure", "fol", "--column", "logic")
    assert outcome.out == STRUCTURES["fol"].describe(FIRST) + "\n"


def test_a_file_of_another_structure_exits_2_and_leaves_the_output_alone(cli, formulas, tmp_path):
    (tmp_path / "out").write_text("earlier")
    outcome = cli("describe", formulas, "--structure", "pst", "-o", tmp_path / "out")
    assert (outcome.status, (tmp_path / "out").read_text()) == (2, "earlier")
    assert "Check --structure" in outcome.err


def test_torch_is_not_imported_without_a_model(formulas):
    command = [sys.executable, "-X", "importtime", "-m", "srllm", "describe", formulas, "--structure", "fol"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "srllm.structures.registry" in imported
    assert "torch" not in imported


def test_generate_writes_a_line_for_each_graph(cli, tmp_path):
    named = '(s / sleep-01 :ARG0 (p / person :name (n / name :op1 "Ada")))'
    (tmp_path / "in").write_text(f"{named}\n\n# ::id lost\n()\n\n(o / owl)\n")
    with stand_in(lambda call: "ENTITY1 sleeps." if "sleep" in call.text else "An owl.") as server:
        outcome = cli("generate", tmp_path / "in", "--server", server.url, "--model", "m")
    assert (outcome.status, outcome.out) == (0, "Ada sleeps.\n\nAn owl.\n")
    assert "wrote sentences for 2 of 3 graphs; 1 failed" in outcome.err

import re
import subprocess
import sys
from pathlib import Path

import penman
import pytest

GRAPHS = """\
# ::id barn.7 ::date 2020
# ::snt The owl that hoots wants to give the chick a mouse.
# ::alignments 1-1.1
(w / want-01 :ARG0 (o / owl :ARG0-of (h / hoot-01))
   :ARG1 (g / give-01 :ARG0 o :ARG1 (m / mouse) :ARG2 (c / chick)))

(r / rain-01)
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "graphs.amr").write_text(GRAPHS)
    return tmp_path / "graphs.amr"


def test_each_subgraph_can_be_traced(cli, file):
    outcome = cli("subgraphs", file)
    source = {"source-id": "barn.7", "date": "2020", "snt": "The owl that hoots wants to give the chick a mouse."}
    assert [graph.metadata for graph in penman.loads(outcome.out)] == [
        {"id": "barn.7.1", "split": "root", **source},
        {"id": "barn.7.2", "split": "inverse", **source},
        {"id": "barn.7.3", "split": "predicate", "under": "want-01 :ARG1", **source},
        {"id": "2.1", "split": "root", "source-id": "2"},
    ]
    assert "Graphs: 2. Subgraphs: 4." in outcome.err
    assert "meaning: 1." in outcome.err


@pytest.mark.parametrize(
    ("flags", "tops"),
    [("--no-rule3", "wgr"), ("--sigma=3", "whr"), ("--keep-scope", "whr"), ("--min-descendants=1", "wgr")],
)
def test_each_flag_reaches_its_rule(cli, file, flags, tops):
    assert "".join(graph.top for graph in penman.loads(cli("subgraphs", file, flags).out)) == tops


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no graph"), (GRAPHS + "\n(s / snow-01", "graphs.amr:9"), ("(x2 / 睡-01 :arg0() (x1 / 猫))", "Chinese")],
)
def test_bad_input_leaves_the_output_alone(cli, file, tmp_path, text, message):
    file.write_text(text, encoding="utf-8")
    (tmp_path / "out").write_text("earlier")
    outcome = cli("subgraphs", file, "-o", tmp_path / "out")
    assert (outcome.status, (tmp_path / "out").read_text()) == (2, "earlier")
    assert message in outcome.err


def test_the_example_in_the_manual(cli, file):
    page = (Path(__file__).resolve().parents[2] / "docs/reference/splitting.md").read_text(encoding="utf-8")
    given, printed = re.findall(r"```penman\n(.*?)```", page, re.DOTALL)
    file.write_text(given)
    assert cli("subgraphs", file).out.strip() == printed.strip()


def test_it_imports_no_torch(file):
    command = [sys.executable, "-X", "importtime", "-m", "srllm", "subgraphs", file]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert re.search(r"\| +penman$", imported, re.MULTILINE)
    assert not re.search(r"\| +torch$", imported, re.MULTILINE)

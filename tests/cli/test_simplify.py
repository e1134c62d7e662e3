import json
import shutil

import pytest

from srllm.core.writing import write_record
from tests.support.simplifying import GRAPH, SENTENCE, SHORT, SUBGRAPHS, owl_model, trace
from tests.support.stand_in import stand_in

RAIN = "Rain  fell hard today."
GRAPHS = f"# ::id barn.1\n# ::snt {SENTENCE}\n{GRAPH}\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "long.txt").write_text(f"{SENTENCE}\n\n{RAIN}\n")
    return tmp_path / "long.txt"


@pytest.fixture
def run(cli, file):
    def served(*flags, answer=None, path=file):
        with stand_in(answer or owl_model()) as server:
            return cli("simplify", path, "--server", server.url, "--model", "stand-in", *flags)

    return served


def test_each_line_gets_one_line(run):
    outcome = run(answer=owl_model(hunt="It hunts mice."))
    assert (outcome.status, outcome.out) == (0, f"{SHORT[0]} It hunts mice. {SHORT[2]}\n\n{RAIN}\n")
    assert "long.txt:1: the generator left out 'Tyto'." in outcome.err
    assert "long.txt:3: left unchanged: it has no graph" in outcome.err
    assert "rewrote 1 of 2 sentences as 3; 1 left unchanged; 1 blank\n  1 could not be parsed" in outcome.err


def test_json_shows_why(run):
    owl, blank, rain = map(json.loads, run("--json").out.splitlines())
    assert (owl["id"], owl["source"], owl["text"], owl["graph"]) == ("1", SENTENCE, " ".join(SHORT), GRAPH)
    assert [part["graph"] for part in owl["subgraphs"]] == list(SUBGRAPHS)
    assert (blank["text"], rain["text"], rain["flags"]) == ("", RAIN, ["unparsed"])


def test_the_rule_flags_reach_the_split(run):
    assert run("--no-rule3").out.startswith(f"{SHORT[0]} {SHORT[2]}\n")


def test_a_doubtful_split_is_flagged_or_avoided(run, file):
    file.write_text("# ::snt It can hoot.\n(h / hoot-01 :ARG0 (i / it) :ARG1-of (p / possible-01))")
    answer = owl_model(hoot="It hoots.", possible="That is possible.")
    assert "1 had a split that may change the meaning" in run(answer=answer).err
    assert "split out from under hoot-01 :ARG1-of" in run("--explain", answer=answer).out
    assert json.loads(run("--json", "--keep-scope", answer=answer).out)["flags"] == ["unsplit"]


def test_a_prompt_may_use_its_model_as_the_parser(run):
    def answer(call):
        return trace([SUBGRAPHS[0], SUBGRAPHS[2]]) if "# Graph" in call.text else owl_model()(call)

    outcome = run("--method", "AMRCoC", "--parser", "stand-in", "--explain", answer=answer)
    assert f"=> {' '.join(SHORT)}\n" in outcome.out
    assert "node coverage 71.4%" in outcome.out
    assert "in 1 replies: following algorithm 100.0%, grammatical AMR 100.0%" in outcome.err


def test_it_reads_what_parse_writes(cli, run, file, tmp_path):
    with stand_in(owl_model()) as server:
        cli("parse", file, "--structure=amr", "--server", server.url, "--model=stand-in", "-o", tmp_path / "long.amr")
    assert run(path=tmp_path / "long.amr").out == f"{' '.join(SHORT)}\n\nRain fell hard today.\n"


def test_a_name_that_the_parser_misspelt_is_flagged(run, file):
    file.write_text(GRAPHS.replace('"Tyto"', '"Tito"'))
    outcome = run("--no-guard")
    assert outcome.out.startswith("Tito woke") and "1 had a name in the graph that the sentence lacks" in outcome.err


def test_a_graph_that_parse_mended_is_still_flagged(run, file):
    file.write_text(f"# ::repaired yes\n{GRAPHS}")
    assert json.loads(run("--json").out)["flags"] == ["repaired"]


@pytest.mark.parametrize(
    ("flag", "task", "message"),
    [
        ("--generator", None, "has a config but no weights"),
        ("--generator", "parse_amr", "the generator was trained to parse"),
        ("--parser", "generate_amr", "the parser was trained to put graphs into words"),
    ],
)
def test_a_checkpoint_that_cannot_serve_is_refused_before_any_work(cli, file, tiny, tmp_path, flag, task, message):
    folder = shutil.copytree(
        tiny(), tmp_path / "model", ignore=None if task else shutil.ignore_patterns("*.safetensors")
    )
    write_record(folder / "srllm.json", {"tasks": {task: {"instruction": "Do."}} if task else {}})
    with stand_in(owl_model()) as server:
        outcome = cli("simplify", file, "--server", server.url, "--model", "stand-in", flag, folder)
    assert (outcome.status, server.calls) == (2, [])
    assert message in outcome.err


@pytest.mark.slow
def test_a_real_chat_model_rewrites_a_sentence(cli, file):
    file.write_text("The dog, which was hungry, barked.")
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    outcome = cli("simplify", file, "--method", "vanilla", "--model", model, "--max-new-tokens", 48, "--json")
    result = json.loads(outcome.out)
    assert (outcome.status, result["problem"]) == (0, None)
    assert "dog" in result["sentences"][0] and "dog" in result["reply"]


def test_a_broken_graph_spoils_no_other(run, file):
    file.write_text(f"# ::snt It rained.\n(r / rain-01 :time\n\n{GRAPHS}")
    assert run().out == f"It rained.\n{' '.join(SHORT)}\n"


def test_a_cell_of_several_lines_stays_on_one(run, tmp_path):
    (tmp_path / "rows.csv").write_text('id,Long\nr1,"Rain fell\nhard today."\n')
    assert run("--column", "long", path=tmp_path / "rows.csv").out == "Rain fell hard today.\n"


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("\n \n", "", "holds no sentence"),
        (f"{GRAPHS}\n(r / rain-01)", "", "long.txt:5: the graph has no sentence"),
        (GRAPHS, "--parser p", "the file has its graphs"),
        (GRAPHS, "--column c", "has no columns"),
        ("(x2 / 睡-01 :arg0() (x1 / 猫))", "", "Chinese"),
        (RAIN, "--method amrs", "Did you mean 'amrs3'?"),
        (RAIN, "--method amr", "Add --model"),
        (RAIN, "--method amr --model m --generator g", "only for --method amrs3"),
        (RAIN, "--method amr --model m --no-rule3", "splits no graph"),
        (RAIN, "--method vanilla --model m --parser p", "uses no graph"),
        (RAIN, "--model m --parser p --generator g", "--model has nothing to do"),
        (RAIN, "--parser http://127.0.0.1/v1", "--parser takes a folder"),
        (RAIN, "--max-new-tokens 0", "--max-new-tokens"),
        (RAIN, "--json --explain", "Give one"),
    ],
)
def test_bad_input_leaves_the_output_alone(cli, file, tmp_path, text, flags, message):
    file.write_text(text, encoding="utf-8")
    (tmp_path / "out").write_text("earlier")
    outcome = cli("simplify", file, *flags.split(), "-o", tmp_path / "out")
    assert (outcome.status, (tmp_path / "out").read_text()) == (2, "earlier")
    assert message in outcome.err


EXPLANATION = """
[1] Tyto, who hunts mice, woke and hooted at dusk.
  => Tyto woke at dusk. It hunts mice. Tyto hooted at dusk.
  1. Tyto woke at dusk. [member]
     (w / wake-01
           :ARG1 (o / owl
                 :name (n / name
                       :op1 "Tyto"))
           :time (d / dusk))
  2. It hunts mice. [inverse; left out: Tyto]
     (h / hunt-01
           :ARG0 (o / owl
                 :name (n / name
                       :op1 "Tyto"))
           :ARG1 (m / mouse))
  3. Tyto hooted at dusk. [member]
     (h2 / hoot-01
           :ARG0 (o / owl
                 :name (n / name
                       :op1 "Tyto"))
           :time (d / dusk))
"""


def test_the_explanation_shows_each_subgraph_below_its_sentence(run, file):
    file.write_text(SENTENCE)
    assert run("--explain", answer=owl_model(hunt="It hunts mice.")).out.strip() == EXPLANATION.strip()


def test_syntax_needs_no_model(cli, file):
    pytest.importorskip("en_core_web_sm")
    file.write_text(f"The mill closed, but the town grew.\n\n{RAIN}\n")
    outcome = cli("simplify", file, "--method", "syntax")
    assert (outcome.status, outcome.out) == (0, f"The mill closed. But the town grew.\n\n{RAIN}\n")
    assert "rewrote 1 of 2 sentences as 2; 1 left unchanged; 1 blank" in outcome.err


def test_it_exits_2_when_every_row_failed(run, file, tmp_path):
    file.write_text(f"{RAIN}\n")
    outcome = run("-o", tmp_path / "out")
    assert outcome.status == 2 and "every row failed" in outcome.err and not (tmp_path / "out").exists()


def test_the_explanation_shows_what_the_guard_turned_down(run, file):
    outcome = run("--explain", answer=owl_model(hunt="ENTITY1 hunts 40 mice."))
    assert "unchanged: the source has nothing of '40'.\n  rejected: Tyto woke at dusk. Tyto hunts 40" in outcome.out

"""What a run or a study says at its end, with a stand-in model that is right when it is shown a row's own logic."""

import json
import re
import shlex

import numpy as np
import pytest

import srllm
from srllm.metrics.seed_significance import Estimate
from srllm.runs.compare import tabulate
from srllm.runs.recipe import read_recipe
from srllm.runs.report.tables import figures
from tests.support.pages import page_of
from tests.support.recipes import record, reviews, write_recipe
from tests.support.stand_in import stand_in
from tests.support.studies import simulate


def reader_of_logic(call):
    """Without its logic, it is right on the rows whose number is low."""
    number = int(re.search(r"n(\d+) is", call.text)[1])
    is_right = f"(n{number})" in call.text or number < 130
    return "up" if bool(number % 2) == is_right else "down"


def run(cli, folder, model=reader_of_logic, *overrides, rows=None, **sections):
    folder.mkdir(exist_ok=True)
    with stand_in(model) as server:
        recipe = write_recipe(folder, test_rows=rows or reviews(40, 100), **sections)
        outcome = cli("run", recipe, f"model={server.spec}", *overrides)
    assert outcome.status == 0, outcome.err
    return " ".join(outcome.out.split())


def test_a_study_ends_with_its_answer_and_its_page_opens_with_the_same(cli, tmp_path):
    said = run(cli, tmp_path, grid={"shuffled_control": True})
    answer = record(tmp_path / "run" / "comparison.json")["answer"]
    (finding,) = answer["findings"]
    assert finding["headline"] == (
        "Prompting with FOL is better than prompting on text alone and prompting with shuffled FOL."
    )
    assert "It scores 100.0 in accuracy on reviews (" in finding["text"] and "40 test rows" in finding["text"]
    assert "text alone, which scores 75.0, the difference is +25.0 points, with the 95% interval [+" in finding["text"]
    assert said.endswith(f"{finding['headline']} {finding['text']}") and not answer["caveats"]
    first = page_of(tmp_path / "run").one("main").all("section")[0]
    assert first.texts("p")[:2] == list(finding.values()) and len(first.all("dot")) == 2


def test_a_run_and_its_comparison_have_the_same_intervals_and_the_same_answer(cli, tmp_path):
    (task,) = read_recipe(write_recipe(tmp_path)).values["data"]["tasks"]
    tasks = f"data.tasks={json.dumps([task, task | {'name': 'fewer', 'max_rows': {'test': 12}}])}"
    run(cli, tmp_path, reader_of_logic, tasks, "data.structure=[fol, pst]")
    results, comparison = record(tmp_path / "run" / "results.json"), srllm.compare(tmp_path / "run").results
    comparison = json.loads(json.dumps(comparison))
    systems = {system["conditions"][0]: system for system in comparison["systems"] if not system["is_mean"]}
    for score in results["scores"]:
        assert score["metrics"]["accuracy"].items() <= systems[score["condition"]]["scores"][score["task"]].items()
    tests = {(test["system"], test["task"]): test for test in comparison["tests"]}
    assert len(results["comparisons"]) == 6
    for own in results["comparisons"]:
        test = tests[systems[own["condition"]]["id"], own["task"]]
        assert all(own[key] == test[key] for key in ("difference", "interval", "p_value", "verdict"))
    assert results["answer"] == comparison["answer"] and "over 2 tasks" in results["answer"]["findings"][0]["text"]


def test_a_model_that_gives_one_label_is_no_clean_null(cli, tmp_path):
    said = run(cli, tmp_path, lambda call: "up")
    assert "Inconclusive: prompting with FOL shows no detectable difference from" in said
    assert "Prompting with FOL and prompting on text alone: every row of reviews gets the label 'up'." in said


def test_a_score_at_the_majority_label_s_is_no_clean_null(cli, tmp_path):
    rows = [row | {"label": "up"} if at < 24 else row for at, row in enumerate(reviews(40, 100))]
    said = run(cli, tmp_path, lambda call: "down" if "n100 " in call.text else "up", rows=rows)
    assert "Inconclusive" in said and "not clearly above the 80.0 of always answering 'up'" in said
    assert "Always answering 'up' would score 80.0." in said
    assert "Always answering 'up' would score 44.4." in srllm.compare(tmp_path / "run", metric="macro_f1").answer


@pytest.mark.parametrize(
    ("lacking", "headline"), [(38, "Inconclusive: prompting"), (2, "Prompting with FOL is better")]
)
def test_rows_that_fell_back_to_text_are_counted(cli, tmp_path, lacking, headline):
    rows = [row | {"text_fol": ""} if at < lacking else row for at, row in enumerate(reviews(40, 100))]
    run(cli, tmp_path, rows=rows)
    said = srllm.compare(tmp_path / "run").answer
    assert said.startswith(headline) and f"{lacking} of 40 test rows of reviews fell back to plain text" in said


def test_a_sound_null_says_how_large_a_difference_it_could_have_found():
    observations = simulate(np.random.default_rng(1), rows=1000, seeds=3, seed_spread=0.05)
    answer = tabulate(observations, None, [])["answer"]
    (finding,) = answer["findings"]
    assert finding["headline"] == "Tuning with AMR shows no detectable difference from tuning on text alone."
    assert 3 < float(re.search(r"about ([\d.]+) points or more", finding["text"])[1]) < 15 and not answer["caveats"]


def test_the_difference_that_could_have_been_found_holds_for_both_controls():
    design = {"rows": 1000, "seeds": 3, "seed_spread": 0.1, "structures": ("amr", "amr_shuffled")}
    answer = tabulate(simulate(np.random.default_rng(0), **design), None, [])["answer"]
    said = float(re.search(r"about ([\d.]+) points or more", answer["findings"][0]["text"])[1])
    assert said > max(100 * (test["interval"][1] - test["difference"]) for test in answer["tests"])


def test_a_control_that_varies_widely_does_not_hide_what_the_other_could_have_found():
    design = {"rows": 1000, "seeds": 3, "seed_spread": 0, "structures": ("amr", "amr_shuffled")}
    observations = simulate(np.random.default_rng(0), **design)
    wild = simulate(np.random.default_rng(0), **design | {"seed_spread": 2})
    mixed = [b if "shuffled" in repr(a.system) else a for a, b in zip(observations, wild, strict=True)]
    said = tabulate(mixed, None, [])["answer"]["findings"][0]["text"]
    assert 2 < float(re.search(r"about ([\d.]+) points against tuning on text alone", said)[1]) < 15


def test_many_comparisons_are_counted_and_only_the_largest_is_spelled_out():
    design = {"structures": ("fol", "amr", "pst", "amr_nld"), "tasks": ("a", "b"), "gain": 3}
    observations = simulate(np.random.default_rng(0), rows=400, seeds=1, seed_spread=0, **design)
    overview, largest = tabulate(observations, None, [])["answer"]["findings"]
    assert (
        overview["headline"]
        == "Of 4 comparisons with a control, 1 came out better and 3 showed no detectable difference."
    )
    assert largest["headline"] == "Tuning with FOL is better than tuning on text alone."
    assert "as a mean over 2 tasks" in largest["text"] and largest["text"].endswith("text alone on a and b.")


def test_an_end_of_an_interval_shows_which_side_of_zero_it_is_on():
    shown = [figures({"difference": 0.05, "interval": (low, 0.1)}, "difference")[1] for low in (0.0002, -0.0002, 0)]
    assert shown == ["[+0.02, +10.0]", "[-0.02, +10.0]", "[+0.0, +10.0]"]


def test_one_structure_is_tested_against_another_as_the_baseline(cli, tmp_path):
    fol, pst = tmp_path / "fol", tmp_path / "pst"
    recipe = write_recipe(tmp_path, test_rows=reviews(40, 100), grid={})
    with stand_in(reader_of_logic) as server:
        for folder in (fol, pst):
            cli("run", recipe, f"model={server.spec}", f"data.structure={folder.name}", f"output_dir={folder}")
    assert "Name a run beside --baseline" in cli("compare", pst, "--baseline", pst).err
    assert srllm.compare(fol, baseline=pst).answer.startswith("Prompting with FOL is better than prompting with PST.")
    found = srllm.compare(fol, baseline=pst / "structure=pst").results["answer"]["tests"][0]
    assert (found["difference"], found["verdict"]) == (0.25, "better") and "with PST" in found["against"]


def examples_of(file):
    lines = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    return [re.search(r"n\d+", line["conversation"][1]["content"])[0] for line in lines]


def test_a_one_shot_control_sees_its_cell_s_examples(cli, tmp_path):
    settings = {
        "eval": {"prompting": "one_shot", "conditions": "fol"},
        "grid": {"seed": [1, 2], "shuffled_control": True},
    }
    said = run(cli, tmp_path, lambda call: "up", **settings)
    first, second = (list(map(examples_of, (tmp_path / "run").glob(f"*seed={n}/predictions/*.jsonl"))) for n in (1, 2))
    assert first == [first[0]] * 3 and second == [second[0]] * 3 and first != second and len(set(first[0])) > 5
    assert "other one-shot examples" not in said


def test_a_structure_whose_examples_its_control_cannot_share_is_named(cli, tmp_path):
    said = run(cli, tmp_path, lambda call: "up", "data.structure=[fol, pst]", "eval.prompting=one_shot")
    assert "shown other one-shot examples than the control" in said


def test_a_study_gives_a_line_to_each_cell_and_leaves_the_answer_to_none_of_them(cli, tmp_path):
    recipe = write_recipe(tmp_path, description="Made-up rows.", grid={"shuffled_control": True})
    with stand_in(lambda call: "up") as server:
        outcome = cli("run", recipe, f"model={server.spec}")
    assert [line.split()[0] for line in outcome.err.splitlines()] == ["Building", "Cell", "Cell", "The"]
    assert srllm.load_run(tmp_path / "run").answer.startswith("Made-up rows.\n\nInconclusive")
    assert "Made-up rows." in page_of(tmp_path / "run").one("answer").text
    assert not srllm.load_run(tmp_path / "run" / "structure=fol_shuffled").answer


@pytest.mark.slow
@pytest.mark.usefixtures("every_message")
def test_a_run_that_trains_with_structures_gives_the_command_that_adds_its_control(cli, tiny, tmp_path):
    folder = tmp_path / "my runs"
    folder.mkdir()
    said = cli("run", write_recipe(folder, tiny(), reviews(10), reviews(4, 100))).out
    assert "The text-only control is missing" in said
    assert "srllm run RUN/recipe.yaml output_dir=RUN/study" in page_of(folder / "run").one("answer").text
    assert "srllm.run(" in repr(srllm.load_run(folder / "run"))
    program, *arguments = shlex.split(said.splitlines()[-1])
    added = cli(*arguments)
    assert (program, added.status, added.err.count("Training.\n"), added.err.count("Scoring")) == ("srllm", 0, 1, 1)
    answer = record(folder / "run" / "study" / "comparison.json")["answer"]
    assert (answer["tests"][0]["system"], answer["tests"][0]["against"]) == ("tuning with FOL", "tuning on text alone")
    assert "control is missing" not in " ".join(added.out.split())


def test_graded_rows_that_all_tie_still_leave_an_interval():
    graded = Estimate.of(
        "task", {0: np.array([[0.5, 1.0], [1.0, 1.0]] * 8)}, lambda totals: totals[:, 0] / totals[:, 1]
    )
    assert (graded - graded).interval(-1) == pytest.approx((-0.231, 0.231), abs=0.001)

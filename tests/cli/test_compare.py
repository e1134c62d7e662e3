"""``srllm compare`` on runs of a stand-in model, which is right only when it is shown a row's own logic."""

import csv
import io
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from srllm.cli.app import main
from srllm.runs.compare import tabulate
from srllm.runs.systems import System
from tests.support.recipes import record, reviews, write_recipe
from tests.support.stand_in import stand_in
from tests.support.studies import simulate

NAME = "=a|b_*c* & 5% <i>\\"


def reader_of_logic(call):
    number = re.search(r"n(\d+) is", call.text)[1]
    return "down" if f"Awful(n{number})" in call.text else "up"


@pytest.fixture(scope="module")
def server():
    with stand_in(reader_of_logic) as served:
        yield served


@pytest.fixture(scope="module")
def study(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    models = {NAME: {"model": server.spec}, "other": {"model": server.spec | {"name": "other"}}}
    grid = {"model": models, "data.structure": ["fol", "pst"], "shuffled_control": True}
    recipe = write_recipe(folder, test_rows=reviews(40, 100), grid=grid)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit, match="0"):
        patch.setenv("SRLLM_CACHE", str(folder / "cache"))
        main(["run", recipe])
    return folder / "run"


@pytest.fixture
def cell(study):
    return study / "structure=fol,model=other"


def test_the_structure_that_helps_is_found_against_both_controls(cli, study):
    comparison = json.loads(cli("compare", study, "--format", "json").out)
    assert comparison == record(study / "comparison.json")
    rows = {row["id"]: row for row in comparison["systems"] if row["settings"]["model"] == NAME}
    scores = {"/".join(row["conditions"]): row["scores"]["reviews"]["score"] for row in rows.values()}
    assert list(scores.items())[:4] == [("none", 0.5), ("fol", 1), ("pst", 0.5), ("fol/pst", 0.75)]
    verdicts = {
        tuple("/".join(rows[test[side]]["conditions"]) for side in ("system", "against")): test["verdict"]
        for test in comparison["tests"]
        if test["system"] in rows
    }
    assert verdicts == {
        ("fol", "none"): "better",
        ("fol", "fol_shuffled"): "better",
        ("pst", "none"): "no detectable difference",
        ("pst", "pst_shuffled"): "no detectable difference",
        ("fol/pst", "none"): "better",
        ("fol/pst", "fol_shuffled/pst_shuffled"): "better",
    }
    assert all(row["tokens"] == {"prompt": 7, "completion": 2} for row in rows.values())
    assert comparison["notes"] == []


def test_every_format_has_the_figures_and_escapes_names(cli, study, tmp_path):
    text, markdown, latex, table = (
        cli("compare", study, "--format", form).out for form in ("text", "markdown", "latex", "csv")
    )
    low, high = record(study / "comparison.json")["tests"][0]["interval"]
    shown = f"+50.0 [{100 * low:+.1f}, {100 * high:+.1f}]"
    assert all(shown in form for form in (text, markdown, latex))
    assert NAME in text
    assert r"| =a\|b\_\*c\* \& 5% \<i\>\\ |" in markdown
    assert "\n" + r"=a\textbar{}b\_*c* \& 5\% \textless{}i\textgreater{}\textbackslash{} &" in latex
    lines = [line for line in csv.DictReader(io.StringIO(table)) if line["model"] == f"'{NAME}"]
    found = [(line["control"], float(line["value"])) for line in lines if line["condition"] == "fol"]
    assert found == [("", 1), ("text", 0.5), ("shuffled", 0.5)]
    assert cli("compare", study, "--format", "csv", "-o", tmp_path / "out").out == ""
    assert (tmp_path / "out").read_text(encoding="utf-8") == table


def test_an_axis_does_not_take_the_name_of_a_csv_column(cli, study, tmp_path):
    listing = shutil.copytree(study, tmp_path / "copy") / "study.json"
    listing.write_text(listing.read_text().replace('"model":', '"mode":'))
    line = next(csv.DictReader(io.StringIO(cli("compare", listing.parent, "--format", "csv").out)))
    assert (line["grid.mode"], line["mode"]) == (f"'{NAME}", "generate")


def test_another_metric_can_be_compared(cli, cell):
    comparison = json.loads(cli("compare", cell, "--metric", "macro_f1", "--format", "json").out)
    assert comparison["systems"][0]["scores"]["reviews"]["score"] == pytest.approx(1 / 3)
    assert "Did you mean 'macro_f1'?" in cli("compare", cell, "--metric", "macro-f1").err


def test_a_run_that_is_named_twice_counts_once(cli, cell):
    assert cli("compare", cell, cell).out == cli("compare", cell).out


def test_other_prompts_on_the_same_rows_are_compared_and_named(cli, cell, tmp_path):
    cli("run", cell / "recipe.yaml", f"output_dir={tmp_path}", "data.tasks.0.instruction=Well?", "data.structure=none")
    outcome = cli("compare", cell, tmp_path)
    assert re.search(r"3 +Well\? +untuned +none +1 \(first\)", outcome.out), outcome.out + outcome.err


@pytest.mark.parametrize("change", [{"text": "n100 is fine"}, {"label": "up"}, None])
def test_other_test_rows_are_refused(cli, cell, server, tmp_path, change):
    first, *rest = reviews(40, 100)
    recipe = write_recipe(tmp_path, test_rows=[first | change, *rest] if change else [first, *rest[:-1]])
    assert cli("run", recipe, f"model={server.spec}", "eval.conditions=none").status == 0
    outcome = cli("compare", cell, tmp_path / "run")
    assert (outcome.status, outcome.out) == (2, "")
    assert "has other test rows of reviews" in outcome.err


def test_other_scoring_modes_are_refused_until_one_is_shared(cli, cell, tiny, tmp_path):
    assert cli("run", cell / "recipe.yaml", f"output_dir={tmp_path}", f"model={tiny()}", "eval.conditions=none").out
    outcome = cli("compare", cell, tmp_path)
    assert outcome.status == 2 and "scores reviews by likelihood, and" in outcome.err
    cli("eval", tmp_path / "recipe.yaml", "eval.mode=generate", "eval.decoding.max_new_tokens=1")
    assert "in another scoring mode are left out" in cli("compare", cell, tmp_path).out


@pytest.mark.parametrize("keep", [lambda text: "", lambda text: text[:50], lambda text: text.partition("\n")[2]])
def test_damaged_predictions_are_refused(cli, cell, tmp_path, keep):
    file = shutil.copytree(cell, tmp_path / "copy") / "predictions" / "untuned.reviews.fol.generate.jsonl"
    file.write_text(keep(file.read_text()))
    outcome = cli("compare", tmp_path / "copy")
    assert outcome.status == 2 and str(file) in outcome.err


def test_a_folder_without_scores_is_named(cli, tmp_path):
    assert "no such folder" in cli("compare", tmp_path / "gone").err
    assert "neither a run folder nor a study folder" in cli("compare", tmp_path).err
    cli("build", write_recipe(tmp_path))
    assert "has no current scores" in cli("compare", tmp_path / "run").err


def with_settings(observation, **changes):
    stored = observation.system.as_record()
    settings = {
        key: value for key, value in (stored["settings"] | changes.pop("settings")).items() if value is not None
    }
    return replace(observation, system=System.from_record(stored | changes | {"settings": settings}))


def test_pretraining_on_files_alone_is_tested_against_the_model_as_it_was():
    control, structure = simulate(np.random.default_rng(0), rows=5, seeds=1, seed_spread=0)
    corpus = {"train": None, "pretrain": {"files": {"amr": ["graphs.txt"]}}}
    untuned = with_settings(control, model="untuned", settings={})
    comparison = tabulate([untuned, with_settings(structure, condition="none", settings=corpus)], None, [])
    assert [(row["trained_on"], row["sr_ratio"]) for row in comparison["systems"]] == [([], None)] * 2
    assert [(test["system"], test["against"], test["control"]) for test in comparison["tests"]] == [(2, 1, "text")]


def test_parsers_are_compared_only_on_the_same_structures():
    _, amr, pst, fol = simulate(
        np.random.default_rng(0), rows=5, seeds=1, seed_spread=0, structures=["amr", "pst", "fol"]
    )
    parsed = [(amr, "a"), (pst, "a"), (amr, "b"), (fol, "b")]
    observations = [with_settings(one, settings={"data": {"parser": parser}}) for one, parser in parsed]
    assert [(test["system"], test["against"]) for test in tabulate(observations, None, [])["tests"]] == [(4, 1)]


def test_a_control_that_stopped_at_another_step_is_pointed_out():
    control, structure = simulate(np.random.default_rng(0), rows=5, seeds=1, seed_spread=0)
    trained = [replace(one, training={"steps": steps, "rows": 9}) for one, steps in ((control, 3), (structure, 4))]
    assert "Row 2: trained on other numbers of rows or steps" in tabulate(trained, None, [])["notes"][-1]

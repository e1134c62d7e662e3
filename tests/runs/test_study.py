import re
import socket
import subprocess
import sys

import filelock
import pytest

from srllm.runs import pipeline
from srllm.runs.grid import load_plan
from tests.support.cards import ROOT
from tests.support.recipes import contents, record, reviews, rows_of, write_recipe
from tests.support.stand_in import stand_in

pytestmark = pytest.mark.usefixtures("every_message")
GRID = {"data.structure": ["amr", "fol"], "data.sr_ratio": [0, 1]}


def succeed(cli, *arguments):
    outcome = cli(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome


@pytest.fixture
def server():
    with stand_in(lambda call: "up") as served:
        yield served


@pytest.mark.slow
def test_cells_share_their_work_resume_and_end_in_a_table(cli, tiny, tmp_path, monkeypatch):
    recipe, study = write_recipe(tmp_path, tiny(), reviews(10), reviews(4, 100), grid=GRID), tmp_path / "run"
    run = pipeline.run

    def dying_in_the_last_cell(cell):
        if cell.output_dir.endswith("structure=fol,sr_ratio=1"):
            raise KeyboardInterrupt
        return run(cell)

    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "run", dying_in_the_last_cell)
        first = cli("run", recipe)
    assert first.status == 130
    assert "1 of the 5 cells of run have no current scores" in succeed(cli, "compare", study).out
    second = succeed(cli, "run", recipe)

    assert [outcome.err.count("Training.\n") for outcome in (first, second)] == [2, 1]
    log = first.err + second.err
    assert [log.count(f"Scoring untuned on reviews, {name}\n") for name in ("none", "amr", "fol")] == [1, 1, 1]
    assert log.count("Scoring tuned on reviews, none\n") == 3
    control, shared, amr = (study / f"structure={name}" for name in ("none", "amr,sr_ratio=0", "amr,sr_ratio=1"))
    assert (shared / "model/model.safetensors").samefile(control / "model/model.safetensors")
    assert record(shared / "model/srllm.json")["tasks"]["reviews"]["conditions"] == ["none", "amr"]
    assert sorted(row["id"] for row in rows_of(control, "train")) == sorted(row["id"] for row in rows_of(amr, "train"))

    comparison = record(study / "comparison.json")
    rows = {row["id"]: (row["model"], *row["trained_on"], "/".join(row["conditions"])) for row in comparison["systems"]}
    against = {rows[test["system"]]: rows[test["against"]] for test in comparison["tests"]}
    assert against["tuned", "amr", "amr"] == against["tuned", "amr", "fol", "amr/fol"] == ("tuned", "none")
    assert against["tuned", "fol"] == against["tuned", "fol", "none"] == ("tuned", "none")
    assert against["untuned", "amr/fol"] == ("untuned", "none")
    assert {tuple(row["steps"]) for row in comparison["systems"] if row["model"] == "tuned"} == {(2,)}
    assert second.out == succeed(cli, "compare", study).out
    assert "100% mean(amr, fol)" in second.out and "trained with one seed" in second.out

    assert "no text-only control" in succeed(cli, "compare", amr).out
    longer = succeed(cli, "run", amr / "recipe.yaml", "train.max_steps=3")
    assert "Scoring untuned" not in longer.err
    assert "train.max_steps" in succeed(cli, "compare", amr, control).out


@pytest.mark.slow
def test_a_model_serves_every_way_of_asking_it_and_the_stages_can_be_run_apart(cli, tiny, tmp_path):
    grid = {"eval.prompting": ["zero_shot", "sense"]}
    recipe = write_recipe(tmp_path, tiny(), reviews(10), reviews(4, 100), grid=grid, eval={"baseline": False})
    assert succeed(cli, "build", recipe).err.count("Building the dataset.") == 2
    assert "no trained model yet" in cli("eval", recipe).err
    assert succeed(cli, "train", recipe).err.count("Training.\n") == 2
    assert "sense" in succeed(cli, "eval", recipe).out
    assert "Name a cell's recipe.yaml" in cli("eval", recipe, "--model", tiny()).err


def test_a_grid_that_grows_keeps_its_finished_cells(cli, server, tmp_path):
    recipe = write_recipe(tmp_path, test_rows=reviews(2, 100), grid={"data.structure": ["fol"]})
    succeed(cli, "run", recipe, f"model={server.spec}")
    before = contents(tmp_path / "run" / "structure=fol")
    grown = succeed(cli, "run", recipe, f"model={server.spec}", "grid.data.structure=[amr, fol]")
    assert [line for line in grown.err.splitlines() if "Scoring" in line] == ["Scoring untuned on reviews, amr"]
    assert contents(tmp_path / "run" / "structure=fol") == before


def test_finished_cells_are_never_dropped_in_silence(cli, server, tmp_path):
    study, settings = tmp_path / "run", [write_recipe(tmp_path, grid={"seed": [1, 2]}), f"model={server.spec}"]
    table = succeed(cli, "run", *settings).out
    assert "different test rows" in cli("run", *settings, "grid.data.tasks.0.max_rows=[4, 6]").err
    assert "to replace them, use `srllm run`" in cli("eval", *settings, "data.tasks.0.max_rows=4").err
    assert succeed(cli, "compare", study).out == table
    assert "1 scored cell(s) of run are not in its latest grid" in succeed(cli, "eval", *settings, "seed=2").out
    (study / "study.json").write_text((study / "study.json").read_text().replace("labels", "lab"))
    assert "study.json: is damaged" in cli("compare", study).err


def test_the_table_is_in_the_mode_that_was_last_asked_for(cli, tiny, tmp_path):
    recipe = write_recipe(tmp_path, tiny(), test_rows=reviews(2, 100), train=None, grid={})
    for mode in ("likelihood", "generate", "likelihood"):
        assert f"by {mode}," in succeed(cli, "run", recipe, f"eval.mode={mode}", "eval.decoding.max_new_tokens=1").out


@pytest.mark.parametrize(("temperature", "scorings"), [(0, 1), (1, 2)])
def test_seeds_share_greedy_replies_and_not_sampled_ones(cli, server, tmp_path, temperature, scorings):
    recipe = write_recipe(tmp_path, grid={"seed": [1, 2]}, eval={"decoding": {"temperature": temperature}})
    log = succeed(cli, "run", recipe, f"model={server.spec}", "data.structure=none").err
    assert log.count("Scoring") == record(tmp_path / "run" / "comparison.json")["systems"][0]["seeds"] == scorings


@pytest.mark.parametrize(
    ("axis", "message"),
    [
        ("data.tasks.0.max_rows=[4, 6]", "have different test rows of reviews"),
        ("eval.mode=[generate, likelihood]", "Set `eval.mode: generate` for all cells"),
        ("train.lr_scheduler_type=[cosine, cosine_with_min_lr]", "min_lr"),
        ("model.model_name_or_path=[TINY, /no/such/model]", "does not exist"),
        ("data.tasks.0.label=[label, stars]", "no column 'stars'"),
    ],
)
def test_a_fault_in_a_later_cell_stops_the_study_before_any_work(cli, tiny, tmp_path, axis, message):
    outcome = cli("run", write_recipe(tmp_path, tiny()), f"grid.{axis.replace('TINY', tiny())}")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert not list(tmp_path.glob("run/*/predictions")) + list(tmp_path.glob("run/*/checkpoints"))


def test_a_cell_that_leaves_plain_text_out_is_tested_against_its_added_control(cli, server, tmp_path):
    succeed(cli, "run", write_recipe(tmp_path, grid={}, eval={"conditions": "fol"}), f"model={server.spec}")
    comparison = record(tmp_path / "run" / "comparison.json")
    assert ([test["control"] for test in comparison["tests"]], comparison["notes"]) == (["text"], [])


def test_the_guide_s_grids_have_the_cells_that_it_says(tmp_path):
    whole, named = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/guides/study.md").read_text("utf-8"), re.DOTALL)
    (path := tmp_path / "study.yaml").write_text(whole)
    names = [cell.name for cell in load_plan(str(path)).cells]
    assert len(names) == 15 and "structure=pst,sr_ratio=0.5,seed=1" in names
    path.write_text(whole.partition("grid:")[0] + named)
    cells = load_plan(str(path), ["data.parser=null"]).cells
    assert [cell.recipe.trains for cell in cells] == [False, True, True]


@pytest.mark.slow
def test_two_processes_train_cell_after_cell(tiny, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        launcher = ["--nproc_per_node=2", "--master_addr=127.0.0.1", f"--master_port={probe.getsockname()[1]}"]
    recipe = write_recipe(tmp_path, tiny(), grid={"data.sr_ratio": [0, 1]})
    command = [sys.executable, "-m", "torch.distributed.run", *launcher, "-m", "srllm.train", "--config", recipe]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    trainings = [record(file)["training"] for file in tmp_path.glob("run/*/model/srllm.json")]
    assert [training["processes"] for training in trainings] == [2, 2, 2]
    assert len({training["seconds"] for training in trainings}) == 2  # two cells share one model


def test_a_study_and_a_run_keep_out_of_each_other_s_folders(cli, tmp_path):
    recipe = write_recipe(tmp_path)
    succeed(cli, "build", recipe)
    assert "holds a single run" in cli("build", recipe, "grid.seed=[1]").err
    elsewhere = f"output_dir={tmp_path / 'study'}"
    succeed(cli, "build", recipe, "grid.seed=[1]", elsewhere)
    assert "holds a study" in cli("build", recipe, elsewhere).err
    with filelock.FileLock(tmp_path / "study" / ".lock"):
        assert "another run is writing here" in cli("build", recipe, "grid.seed=[2]", elsewhere).err

"""What a released commit stored opens in this one. make_runs.py says how the archives were made."""

import shutil
import tarfile
from pathlib import Path

import pytest

from srllm.data.dataset import BuiltDataset
from srllm.data.format_1 import upgraded_prediction
from srllm.runs.compare import compare
from tests.released.make_runs import HERE, RECIPES
from tests.support.recipes import contents, record, rows_of

ARCHIVES = sorted(Path(__file__).parent.glob("format-*/*.tar.xz"))

pytestmark = pytest.mark.skipif(not Path(HERE).exists(), reason=f"the stored runs name their inputs under {HERE}")


@pytest.fixture(params=ARCHIVES, ids=lambda archive: f"{archive.parent.name}/{archive.name.partition('.')[0]}")
def stored(request, tmp_path, monkeypatch):
    """The run folders of one archive, with the working folder and the cache as they were when it was made."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SRLLM_CACHE", "cache")
    runs = [file.parent for file in sorted(Path("run").rglob("results.json"))]
    assert runs
    return runs


def scores(runs):
    """Without intervals, whose method a release may improve."""
    return [
        (one["task"], one["model"], one["condition"], name, metric["score"])
        for run in runs
        for one in record(run / "results.json")["scores"]
        for name, metric in one["metrics"].items()
    ]


def test_every_builder_has_a_run_of_the_first_format():
    assert {archive.name for archive in ARCHIVES if archive.parent.name == "format-1"} == {
        f"{name}.tar.xz" for name in RECIPES
    }


def test_every_stage_is_reused_and_the_scores_are_the_same(cli, stored):
    def made():
        return [contents(run / part) for run in stored for part in ("dataset", "model")]

    before, files = scores(stored), made()
    for run in stored:
        (run / "results.json").unlink()
    outcome = cli("run", "recipe.yaml")
    assert outcome.status == 0, outcome.err
    assert not [stage for stage in ("Building the dataset", "Training", "Scoring") if stage in outcome.err]
    assert set(before) <= set(scores(stored)) and any(score for *_, score in before)
    assert made() == files
    assert all((run / "report.html").is_file() for run in stored)
    assert cli("compare", "run").status == 0


def test_stored_replies_give_the_same_scores_again(cli, stored):
    """The weights are all zero, so only the cache can give these."""
    if record(stored[0] / "results.json")["scores"][0]["mode"] != "generate":
        pytest.skip("likelihoods are not cached")
    before = scores(stored)
    shutil.rmtree("run/predictions")
    assert cli("eval", "recipe.yaml").status == 0
    assert set(before) <= set(scores(stored))


@pytest.fixture
def gen_sr(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parent / "format-1" / "gen_sr.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SRLLM_CACHE", "cache")


def with_ids(file):
    """The same rows with ids of their own, which the first format did not keep."""
    header, *rows = Path(file).read_text().splitlines()
    Path(file).write_text("\n".join([f"id,{header}", *(f"r{at},{row}" for at, row in enumerate(rows))]))


def test_an_old_run_compares_with_a_new_run_of_its_recipe(cli, gen_sr):
    with_ids("test.csv")
    assert cli("run", "recipe.yaml", "output_dir=new", "train.max_steps=1").status == 0
    assert [record(Path(run, "dataset/srllm.json"))["format"] for run in ("run", "new")] == [1, 2]
    assert rows_of(Path("new"), "test")[0]["id"] == "r0"
    comparison = compare([Path("run"), Path("new")])
    assert {steps for system in comparison["systems"] for steps in system["steps"]} == {1, 150}
    Path("test.csv").write_text(Path("test.csv").read_text().replace("n1001 is", "n1001 was"))
    assert cli("run", "recipe.yaml", "output_dir=new", "train=null").status == 0
    assert "has other test rows" in cli("compare", "run", "new").err


def test_an_old_model_is_kept_when_its_rows_are_built_again_in_the_new_format(cli, gen_sr):
    model = contents(Path("run/model"))
    with_ids("train.csv")
    for command in ("eval", "run", "run"):
        outcome = cli(command, "recipe.yaml")
        assert outcome.status == 0 and "Training" not in outcome.err and "other rows" not in outcome.err, outcome.err
    assert record(Path("run/dataset/srllm.json"))["format"] == 2
    assert contents(Path("run/model")) == model


def test_old_rows_get_their_inputs_and_their_question_back(gen_sr):
    dataset = BuiltDataset.open(Path("run/dataset"))
    assert {row["inputs"]["text"] for row in next(dataset.chunks("test")) if row["id"] == "test-2"} == {"n1001 is good"}
    line = upgraded_prediction({"id": "test-2:abc"}, {"metric": "multirc", "prompts": {}})
    assert (line["origin"], line["question_key"]) == ("test-2", "abc")

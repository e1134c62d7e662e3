"""What a released commit stored opens in this one. make_runs.py says how the archives were made."""

import shutil
import tarfile
from pathlib import Path

import pytest

from tests.released.make_runs import HERE, RECIPES
from tests.support.recipes import contents, record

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

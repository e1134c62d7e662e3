"""What CONTRIBUTING.md says is enough to add a structure, a metric and a job."""

import json
import re
from pathlib import Path

import pytest

from srllm.jobs.registry import JOBS
from srllm.metrics.base import METRICS
from srllm.structures.registry import STRUCTURES
from tests.support.recipes import record, reviews, rows_of, write_recipe
from tests.support.stand_in import stand_in


@pytest.fixture(autouse=True)
def one_line_in_the_registry(monkeypatch):
    monkeypatch.setitem(STRUCTURES.places, "initials", "tests.support.initials.structure:INITIALS")


def initials(call):
    return "Sure: <" + " ".join(word[0] for word in call.text.split()) + ">"


def test_a_new_structure_is_parsed_and_described(cli, tmp_path):
    parsed = tmp_path / "parsed.txt"
    (texts := tmp_path / "texts.txt").write_text("Owls hunt mice\n")
    with stand_in(initials) as server:
        served = ["--structure", "initials", "--server", server.url, "--model", "m"]
        assert cli("parse", texts, *served, "-o", parsed).status == 0
    assert parsed.read_text() == "<O H M>\n"
    assert server.calls[0].body["messages"][2]["content"] == "<H W>"
    assert cli("describe", parsed, "--structure", "initials").out == "The words begin with O, H, M.\n"
    with stand_in(lambda call: "Its initials are O, H and M.") as server:
        reworded = cli("describe", parsed, "--structure", "initials", "--server", server.url, "--model", "m")
    assert reworded.out == "Its initials are O, H and M.\n"


def test_a_model_is_trained_and_scored_with_a_new_structure(cli, tiny, tmp_path):
    recipe = write_recipe(tmp_path, tiny(), train_rows=reviews(16))
    with stand_in(initials) as server:
        parser = f"data.parser={json.dumps(server.spec)}"
        outcome = cli("run", recipe, "data.structure=[initials, initials_nld]", parser)
    assert outcome.status == 0, outcome.err
    trained = {row["structure"]: row["prompt"][-1]["content"] for row in rows_of(tmp_path / "run", "train")}
    assert "Text INITIALS: <N I " in trained["initials"] and "The words begin with N, I" in trained["initials_nld"]
    scored = {(one["model"], one["condition"]) for one in record(tmp_path / "run" / "results.json")["scores"]}
    assert {("tuned", "initials"), ("tuned", "initials_nld")} <= scored


def test_the_metric_in_the_guide_scores_files(cli, tmp_path, monkeypatch):
    guide = (Path(__file__).parents[1] / "CONTRIBUTING.md").read_text(encoding="utf-8")
    (tmp_path / "exact_metric.py").write_text(re.search(r"### A metric.*?```python\n(.*?)```", guide, re.DOTALL)[1])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(METRICS.places, "exact", "exact_metric:METRIC")
    (predictions := tmp_path / "predictions.txt").write_text("owl\nfox\nelk\nbee\n")
    (references := tmp_path / "references.txt").write_text("owl\nfox\nelk\nant\n")
    scores = json.loads(cli("score", "exact", predictions, references, "--interval", "--json").out)
    assert scores["exact"] == 0.75 and scores["exact_interval"][0] < 0.75


def test_a_new_job_runs_from_its_build_to_its_report(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(JOBS.places, "echo", "tests.support.echo.job:JOB")
    data = {"builder": "echo", "words": ["owl", "fox", "elk", "bee"]}
    with stand_in(lambda call: call.text.replace("bee", "wasp")) as server:
        recipe = {"output_dir": str(tmp_path / "run"), "data": data, "model": server.spec}
        (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
        outcome = cli("run", tmp_path / "recipe.yaml")
    assert outcome.status == 0, outcome.err
    (scored,) = record(tmp_path / "run" / "results.json")["scores"]
    assert scored["metrics"]["accuracy"]["score"] == 0.75
    assert "wasp" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")

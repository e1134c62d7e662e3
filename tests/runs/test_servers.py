"""Probing servers before any work, and what commands do when a server leaves rows unanswered."""

import json

import pytest

import srllm
from tests.runs.test_served import classify, failing_on_structure, served
from tests.support.recipes import record, write_recipe
from tests.support.stand_in import Response, stand_in


def missing(call):
    return Response("no such model", 404)


def grid_of(*servers):
    models = {f"m{at}": {"model": server.spec | {"retries": 0}} for at, server in enumerate(servers)}
    return f"grid={json.dumps({'model': models})}"


def test_a_study_finds_a_missing_model_before_it_asks_another(cli, tmp_path):
    with stand_in(classify) as good, stand_in(missing, missing) as bad:
        outcome = cli("run", write_recipe(tmp_path), grid_of(good, bad))
    assert outcome.status == 2 and "no such model" in outcome.err
    assert (len(good.greetings), good.calls) == (1, [])


@pytest.mark.parametrize(("structure", "status"), [("fol_nld", 2), ("fol", 0)])
def test_a_refiner_is_probed_if_it_would_be_used(cli, tmp_path, structure, status):
    with stand_in(classify) as good, stand_in(missing, missing) as bad:
        settings = f"data.structure={structure}", f"data.refiner={json.dumps(bad.spec)}"
        assert cli("run", write_recipe(tmp_path), served(good), *settings).status == status
    assert bad.calls == []


def test_stored_replies_are_enough_once_the_server_has_gone(cli, tmp_path):
    with stand_in(classify) as server:
        command = ["run", write_recipe(tmp_path), served(server)]
        cli(*command)
        server.greet = server.answer = missing
        outcome = cli(*command, f"output_dir={tmp_path / 'again'}")
    assert outcome.status == 0 and "as far as stored replies reach" in outcome.err


def test_a_study_runs_its_other_cells_and_exits_2(cli, tmp_path):
    with stand_in(failing_on_structure(Response("out of memory", 500))) as bad, stand_in(classify) as good:
        outcome = cli("run", write_recipe(tmp_path), grid_of(bad, good))
    assert outcome.status == 2 and "out of memory" in outcome.err
    comparison = record(tmp_path / "run/comparison.json")
    assert (len(comparison["systems"]), [test["control"] for test in comparison["tests"]].count("text")) == (3, 1)
    assert "out of memory" in (tmp_path / "run/report.html").read_text()
    assert cli("compare", tmp_path / "run").status == 2
    with pytest.warns(srllm.SrllmWarning, match="out of memory"):
        srllm.compare(tmp_path / "run").to_pandas()


def test_a_run_whose_every_score_is_withheld_has_a_report_and_no_comparison(cli, tmp_path):
    with stand_in(lambda call: Response("filtered", 400) if "n1001" in call.text else "up") as server:
        assert cli("run", write_recipe(tmp_path), served(server)).status == 2
    assert (
        record(tmp_path / "run/results.json")["scores"] == []
        and "filtered" in (tmp_path / "run/report.html").read_text()
    )
    run = srllm.load_run(tmp_path / "run")
    with pytest.warns(srllm.SrllmWarning, match="filtered"):
        assert run.to_pandas().empty and "filtered" in repr(run) and "filtered" in run._repr_html_()
    outcome = cli("compare", tmp_path / "run")
    assert (outcome.status, outcome.out) == (2, "") and "filtered" in outcome.err


def test_a_flag_gives_the_extra_body(cli, tmp_path):
    (texts := tmp_path / "texts.txt").write_text("Ada sings.\n")
    with stand_in(lambda call: "Sings(ada)") as server:
        command = ["parse", texts, "--structure", "fol", "--server", server.url, "--model", "m", "--extra-body"]
        assert cli(*command, '{"seed": null, "top_k": 1}').status == 0
        assert "--extra-body: expected a JSON object" in cli(*command, "seed=null").err
    assert "seed" not in server.calls[0].body and server.calls[0].body["top_k"] == 1

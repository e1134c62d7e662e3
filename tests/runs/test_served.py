"""Recipes whose model, parser or refiner is behind a server."""

import json

import pytest

from tests.support.recipes import contents, record, rows_of, write_recipe
from tests.support.stand_in import Response, stand_in


def classify(call):
    return "Up." if "good" in call.text else "I cannot tell." if "n1000" in call.text else "Answer: down"


def test_a_server_generates_its_labels_and_its_key_is_not_saved(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("REVIEWS_KEY", "a-secret-key")
    with stand_in(classify) as server:
        model = json.dumps(server.spec | {"api_key_env": "REVIEWS_KEY"})
        command = ["run", write_recipe(tmp_path), f"model={model}"]
        assert cli(*command).status == 0
        assert "cannot score given labels" in cli(*command, "eval.mode=likelihood").err
    assert server.calls[0].headers["authorization"] == "Bearer a-secret-key"
    for score in record(tmp_path / "run" / "results.json")["scores"]:
        assert (score["mode"], score["faults"]) == ("generate", {"unreadable": 1})
        assert score["metrics"]["accuracy"]["score"] == 7 / 8
    assert not any(b"a-secret-key" in data for data in contents(tmp_path).values())


def test_a_row_that_a_server_failed_on_is_wrong_and_is_asked_again(cli, tmp_path):
    with stand_in(lambda call: Response("{}", 500) if "n1001" in call.text else classify(call)) as server:
        model = json.dumps(server.spec | {"retries": 0})
        command = ["run", write_recipe(tmp_path), f"model={model}", "eval.conditions=none"]
        cli(*command)
        assert record(tmp_path / "run" / "results.json")["scores"][0]["faults"] == {"unreadable": 1, "failed": 1}
        server.answer, asked = classify, len(server.calls)
        cli(*command)
    assert [call.text for call in server.calls[asked:]] == ["Text: n1001 is good"]
    assert record(tmp_path / "run" / "results.json")["scores"][0]["faults"] == {"unreadable": 1}


@pytest.fixture
def raw_text(tmp_path):
    rows = [{"text": f"{name} sings", "label": name} for name in ("Ada", "Bo")]
    return write_recipe(tmp_path, train_rows=rows * 2, test_rows=rows), "data.validation_fraction=0"


def test_a_text_that_the_parser_failed_on_falls_back_and_is_filled_in_by_the_next_run(cli, raw_text, tmp_path):
    def parse(call):
        return f"Sings({'ada' if 'Ada' in call.text else 'bo'})"

    with stand_in(lambda call: Response("{}", 500) if "Bo sings" in call.text else parse(call)) as server:
        command = ["build", *raw_text, f"data.parser={json.dumps(server.spec | {'retries': 0})}"]
        assert "fell back to plain text" in cli(*command).err
        assert [row["structure"] for row in rows_of(tmp_path / "run", "test")][-2:] == ["fol", "none"]
        server.answer = parse
        cli(*command)
    assert rows_of(tmp_path / "run", "test")[-1]["prompt"][-1]["content"] == "Text: Bo sings\nText FOL: Sings(bo)"
    assert sum("Ada sings" in call.text for call in server.calls) == 1


def test_a_refiner_rewords_descriptions_and_an_unfaithful_one_is_counted(cli, tmp_path):
    rows = [{"text": name, "text_fol": f"¬Sings({name})", "label": name} for name in ("ada", "bo")]
    recipe = write_recipe(tmp_path, train_rows=rows, test_rows=rows)
    with stand_in(lambda call: "Ada never sings." if "Ada" in call.text else "Bo sings.") as server:
        settings = ["data.structure=fol_nld", "data.sr_ratio=0", "data.validation_fraction=0"]
        cli("build", recipe, *settings, f"data.refiner={json.dumps(server.spec)}")
    described = [row["prompt"][-1]["content"].split(": ")[-1] for row in rows_of(tmp_path / "run", "test")[-2:]]
    assert described == ["Ada never sings.", "Bo does not sing."]
    report = record(tmp_path / "run" / "dataset" / "srllm.json")["report"]["reviews"]
    assert report["descriptions"] == {"refined": 1, "kept_rule_text": 1}

"""Recipes whose model, parser or refiner is behind a server."""

import json

import pytest

from tests.support.recipes import contents, record, rows_of, write_recipe
from tests.support.stand_in import Response, completion, stand_in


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


def served(server, **settings):
    return f"model={json.dumps(server.spec | {'retries': 0} | settings)}"


def failing_on_structure(fault):
    return lambda call: fault if "n1001" in call.text and "FOL" in call.text else classify(call)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Response("out of memory", 500), "out of memory"),
        (Response("filtered", 400), "filtered"),
        (completion(""), "the reply is empty"),
        (completion(None), "the reply is empty"),
        (completion("<think>Well", "length"), "cut off while thinking"),
        (Response("maximum context length is 8", 400), "maximum context length is 8"),
    ],
)
def test_a_score_with_an_unanswered_row_is_withheld_and_the_row_is_asked_again(cli, tmp_path, fault, message):
    with stand_in(failing_on_structure(fault)) as server:
        command = ["run", write_recipe(tmp_path), served(server)]
        outcome = cli(*command)
        assert outcome.status == 2 and "1 of its 8 rows got no answer" in outcome.err and message in outcome.err
        results = record(tmp_path / "run/results.json")
        assert ([score["condition"] for score in results["scores"]], results["comparisons"]) == (["none"], [])
        (withheld,) = results["withheld"]
        assert (withheld["condition"], withheld["unanswered"]) == ("fol", 1) and message in withheld["errors"][0]
        assert message in (tmp_path / "run/predictions/untuned.reviews.fol.generate.jsonl").read_text()
        comparison = json.loads(cli("compare", tmp_path / "run", "--format", "json").out)
        assert (len(comparison["systems"]), comparison["tests"]) == (1, []) and message in comparison["notes"][0]
        server.answer, asked = classify, len(server.calls)
        assert cli(*command).status == 0
    results = record(tmp_path / "run/results.json")
    assert (len(server.calls) - asked, len(results["comparisons"]), "withheld" in results) == (1, 1, False)


def test_a_row_too_long_for_the_server_is_wrong_if_the_recipe_says_skip(cli, tmp_path):
    with stand_in(failing_on_structure(Response("maximum context length is 8", 400))) as server:
        assert cli("run", write_recipe(tmp_path), served(server), "overlong=skip").status == 0
    assert record(tmp_path / "run/results.json")["scores"][1]["faults"] == {"unreadable": 1, "overlong": 1}


def test_an_unanswered_step_withholds_its_score_with_the_server_s_message(cli, tmp_path):
    with stand_in(failing_on_structure(Response("out of memory", 500))) as server:
        outcome = cli("run", write_recipe(tmp_path), served(server), "eval.prompting=chain_of_thought")
    assert outcome.status == 2 and "out of memory" in record(tmp_path / "run/results.json")["withheld"][0]["errors"][0]


def test_an_extra_body_with_nulls_is_sent_and_saved(cli, tmp_path):
    with stand_in(classify) as server:
        body = {"temperature": None, "reasoning_effort": "low"}
        assert cli("run", write_recipe(tmp_path), served(server, extra_body=body)).status == 0
        assert "Scoring" not in cli("run", tmp_path / "run/recipe.yaml").err
    assert all("temperature" not in call.body and call.body["reasoning_effort"] == "low" for call in server.calls)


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
        outcome = cli("run", *command[1:], served(server), "train=null")
        assert outcome.status == 2 and "without their structure" in outcome.err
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

"""What CONTRIBUTING.md says is enough to add a structure."""

import json

import pytest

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

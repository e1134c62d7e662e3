"""The code on a model's card, run as a reader would run it."""

import re

import pytest
import torch

from tests.support.hub import metadata
from tests.support.recipes import reviews, rows_of, write_recipe
from tests.support.stand_in import stand_in

SENTENCE = "The owl hunts at night."
GRAPH = "(h / hunt-01\n    :ARG0 (o / owl)\n    :time (n / night))"


@pytest.mark.parametrize(
    ("structure", "column"),
    [("amr", "text"), ("amr_nld", "answer"), pytest.param("pst", "Q.1 {x}", marks=pytest.mark.slow)],
)
def test_it_goes_from_raw_text_to_the_very_prompt_of_the_run(
    cli, tiny, tmp_path, monkeypatch, capsys, structure, column
):
    if structure == "pst":
        pytest.importorskip("en_core_web_sm")
    rows = [{column: row["text"], "label": row["label"]} for row in reviews(6)]
    recipe = write_recipe(tmp_path, tiny(), rows, [{column: SENTENCE, "label": "up"}], eval={"baseline": False})
    with stand_in(lambda call: GRAPH) as server:
        parser = "spacy" if structure == "pst" else f"{{server: '{server.url}', name: any}}"
        settings = [f"data.structure={structure}", f"data.parser={parser}", f"data.tasks.0.inputs=['{column}']"]
        outcome = cli("run", recipe, *settings, "model.dtype=bfloat16", "model.use_peft=true", "train.max_steps=1")
        assert outcome.status == 0, outcome.err
        monkeypatch.chdir(tmp_path / "run" / "model")
        card = (tmp_path / "run" / "model" / "README.md").read_text(encoding="utf-8")
        code = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1].replace("http://SERVER/v1", server.url)
        exec(code.replace("max_new_tokens=256", "max_new_tokens=3"), names := {})
    asked = rows_of(tmp_path / "run", "test")[-1]
    assert asked["condition"] == structure
    assert [names["system"], names["user"]] == [turn["content"] for turn in asked["prompt"]]
    assert capsys.readouterr().out == names["answer"](names["system"], names["user"]) + "\n"
    assert names["model"].get_input_embeddings().weight.dtype == torch.bfloat16
    assert "More Information Needed" not in card and str(tmp_path.parent) not in card
    assert metadata(card)["model-index"][0]["name"] == "run"


def test_a_column_of_the_user_s_is_a_variable_to_fill(cli, tiny, tmp_path):
    rows = [row | {"roles": "agent: owl"} for row in reviews(6)]
    recipe = write_recipe(tmp_path, tiny(), rows, rows[:2], eval={"baseline": False})
    outcome = cli("run", recipe, "data.structure=roles", "train.max_steps=1")
    assert outcome.status == 0, outcome.err
    card = (tmp_path / "run" / "model" / "README.md").read_text(encoding="utf-8")
    assert 'roles = "..."' in card and "{roles}" in card and "{{" not in card

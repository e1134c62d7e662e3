import re

import pytest

from tests.support.camr_corpus import write_camr_recipe
from tests.support.tiny import save_tiny_encoder


@pytest.fixture
def parser(cli, tmp_path):
    recipe = write_camr_recipe(tmp_path, model=save_tiny_encoder(tmp_path / "encoder"), eval={"conditions": "raw"})
    assert cli("run", recipe, "train={max_steps: 2, save_strategy: 'no'}").status == 0
    return tmp_path / "run"


def test_a_parser_is_pushed_only_with_the_right_to_and_its_card_s_example_runs(cli, hub, parser):
    import srllm

    assert "lists the words and concepts" in cli("push", parser, "--model", "lab/parser").err
    pushed = cli("push", parser, "--model", "lab/parser", "--allow-restricted")
    assert pushed.status == 0, pushed.err
    card = hub.repos["model", "lab/parser"].files["README.md"].decode()
    *setup, last = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1].splitlines()
    exec("\n".join(setup), names := {})
    assert eval(last, names) == srllm.parse(["小猫在窗台上睡觉。"], "camr", model=str(parser / "model"))

import subprocess
import sys

from srllm.core.config import load_yaml
from srllm.tasks.config import TaskConfig


def test_the_list_has_every_task_and_needs_no_torch():
    script = "import atexit, sys; from srllm.cli.app import main\n"
    script += "atexit.register(lambda: print(sorted({'torch', 'datasets'} & sys.modules.keys()))); main(['tasks'])"
    lines = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    _, _, *rows, imported = (" ".join(line.split()) for line in lines.splitlines())
    assert (len(rows), imported) == (18, "[]")
    assert "spider sql_match xlangai/spider CC BY-SA 4.0 Spider (Yu et al. 2018)" in rows


def test_a_definition_can_be_pasted_as_a_user_s_own_task(cli):
    own = TaskConfig.model_validate(load_yaml(cli("tasks", "wmt16").out) | {"name": "mine"})
    assert (own.metric, own.dataset.name) == ("bleu", "de-en")


def test_an_unknown_task_suggests_one(cli):
    outcome = cli("tasks", "conll")
    assert outcome.status == 2
    assert "Did you mean 'conll2003'?" in outcome.err

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import srllm
from tests.support.cards import check_examples

ROOT = Path(__file__).resolve().parents[2]
CAT = "(s / sleep-01 :ARG0 (c / cat))"
CHAIN = "entity_1 :root(s1 (x1 / 猫)) :pro(s2 (x1 / 它))"
PAIRS = {
    "smatch": ("(s / sleep-01 :ARG1 (c / cat))", CAT),
    "align_smatch": ("(x2 / 睡-01 :arg1 (x1 / 猫))", "# ::snt 猫 睡\n(x2 / 睡-01 :arg0() (x1 / 猫))"),
    "camr_coref": (CHAIN.replace(":pro", ":zero"), CHAIN),
}


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*arguments):
        pytest.fail(f"tried to connect to {arguments[1:]}")

    monkeypatch.setattr(socket.socket, "connect", refuse)


@pytest.mark.parametrize("name", PAIRS)
def test_the_three_ways_agree(name, cli, tmp_path, monkeypatch):
    import evaluate

    prediction, reference = PAIRS[name]
    option, kind = ("interval", "labelled_") if name == "camr_coref" else ("breakdown", "")
    lists = {"predictions": [prediction], "references": [reference], "per_item": True, option: True}
    monkeypatch.chdir(ROOT)
    from_checkout = evaluate.load(f"evaluation/{name}", cache_dir=str(tmp_path)).compute(**lists)
    monkeypatch.chdir(tmp_path)
    Path("p").write_text(prediction, encoding="utf-8")
    Path("g").write_text(reference, encoding="utf-8")
    from_shell = json.loads(cli("score", name, "p", "g", "--json", "--per-item", f"--{option}").out)
    assert from_checkout == from_shell == srllm.load_metric(name).compute(**lists)
    assert from_shell[f"{kind}matched"] == from_shell[f"{kind}gold"] - 1


def test_none_keeps_its_place_however_items_are_added():
    metric = srllm.load_metric("smatch")
    metric.add(prediction=None, reference=CAT)
    metric.add_batch(predictions=[None, CAT], references=[CAT, CAT])
    assert [item["matched"] for item in metric.compute(per_item=True)["items"]] == [0, 0, 4]
    assert metric.compute(predictions=[None, CAT], references=[CAT, CAT])["unreadable"] == 1


def test_lengths_reach_the_metric():
    graph = PAIRS["align_smatch"][0]
    assert srllm.load_metric("align_smatch").compute(predictions=[graph], references=[graph], lengths=[1])["gold"] == 5


@pytest.mark.parametrize(
    "arguments",
    [
        {"predictions": [CAT, 3], "references": [CAT, CAT]},
        {"predictions": CAT, "references": CAT},
        {"predictions": [CAT], "references": [CAT, CAT]},
        {"predictions": [], "references": []},
        {"predictions": [CAT], "references": [CAT[:-1]]},
        {"predictions": [CAT]},
        {},
    ],
)
def test_bad_input_raises_and_leaves_the_metric_usable(arguments):
    metric = srllm.load_metric("smatch")
    with pytest.raises(srllm.InputError):
        metric.compute(**arguments)
    assert metric.compute(predictions=[CAT], references=[CAT])["gold"] == 4


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(srllm.InputError, match="Did you mean 'smatch'"):
        srllm.load_metric("smach")


@pytest.mark.parametrize("page", [f"evaluation/{name}/README.md" for name in PAIRS])
def test_the_examples_run(page):
    check_examples(page)


def test_half_an_emoji_in_a_prediction_is_no_fault():
    result = srllm.load_metric("smatch").compute(predictions=["(o / owl) \ud83d"], references=["(o / owl)"])
    assert result["f1"] == 1


@pytest.mark.slow
def test_the_metrics_load_from_a_wheel_offline(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info")
    )
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, source], check=True)
    subprocess.run([*pip, "install", "--no-deps", "-t", tmp_path / "site", *tmp_path.glob("*.whl")], check=True)
    shutil.rmtree(source)
    code = (
        f"import srllm; print(srllm.__file__)\nfor name, (p, g) in {PAIRS!a}.items():\n"
        "    result = srllm.load_metric(name).compute(predictions=[p], references=[g])\n"
        "    print(result.get('matched', result.get('labelled_matched')))"
    )
    settings = {"PYTHONPATH": str(tmp_path / "site"), "HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | settings, text=True)
    assert printed.split() == [str(tmp_path / "site/srllm/__init__.py"), "3", "5", "1"]

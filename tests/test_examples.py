"""The scripts in examples/, each in a process of its own and on real models; and the package from a wheel."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import srllm
from tests.support.cards import ROOT

EXAMPLES = sorted((ROOT / "examples").glob("*.py"))


@pytest.fixture
def example(tmp_path):
    def run(name, *arguments):
        command = [sys.executable, ROOT / "examples" / f"{name}.py", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True).stdout

    return run


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script.stem)
def test_an_example_uses_only_public_names(script):
    source = script.read_text(encoding="utf-8")
    assert "from srllm" not in source and set(re.findall(r"\bsrllm\.(\w+)", source)) <= set(srllm.__all__)


@pytest.mark.slow
def test_does_structure_help(example):
    printed = example("does_structure_help", "--seeds", 1)
    assert "(ROOT" in printed and "(text)" in printed
    assert int(re.search(r"(\d+) of 48 answers with a tree are wrong", printed)[1]) < 24


@pytest.mark.slow
def test_train_a_parser(example, shared, tmp_path):
    graphs = srllm.load_graphs(shared / "data/camr-little-prince/blj_train.txt")
    for name, part in {"train": graphs[:64], "test": graphs[64:80]}.items():
        srllm.dump_graphs(part, tmp_path / name, format="camr")
    printed = example("train_a_parser", "train", "test", "--encoder", "bert-base-multilingual-cased", "--epochs", 4)
    assert "Scores in percent" in printed and "# ::wid x1_我 x2_想 x3_看" in printed
    assert len(srllm.load_graphs(tmp_path / "submission.tsv")) == 2


@pytest.mark.slow
def test_split_sentences(example):
    printed = example("split_sentences")
    before, after = map(float, re.search(r"([\d.]+) before, ([\d.]+) after", printed).groups())
    assert after < before and printed.count("\n  - ") > 8


@pytest.mark.slow
def test_score_graphs(example, tmp_path):
    assert "Smatch F1: 0.917" in example("score_graphs")
    assert "sleep-01" in (tmp_path / "worst.svg").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_quickstart_runs_from_a_wheel_outside_the_checkout(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info")
    )
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, source], check=True)
    subprocess.run([*pip, "install", "--no-deps", "-t", tmp_path / "site", *tmp_path.glob("*.whl")], check=True)
    shutil.rmtree(source)
    code = (
        "import srllm\n"
        "small = {'train.max_steps': 2, 'data.structure': 'fol'}\n"
        "small |= {'data.tasks.0.max_rows': 8, 'data.tasks.1.max_rows': 8}\n"
        "run = srllm.run('quickstart', small)\n"
        "print(srllm.__file__, run.results['training']['steps'], len(run.predictions(model='tuned')))"
    )
    settings = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=settings, text=True)
    assert printed.split() == [str(tmp_path / "site/srllm/__init__.py"), "2", "32"]
    assert (tmp_path / "site/srllm/py.typed").exists() and (tmp_path / "runs/quickstart/report.html").exists()

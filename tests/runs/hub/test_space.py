import json
import os
import subprocess
import sys
import sysconfig
import zipfile
from io import BytesIO

import evaluate
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from srllm.metrics.base import evaluate_modules
from srllm.parsing.spacy_model import MODEL
from tests.support.hub import metadata

GRAPHS = {"predictions": ["(s / sleep-01 :ARG1 (c / cat))"], "references": ["(s / sleep-01 :ARG0 (c / cat))"]}


def test_a_space_loads_by_its_id_whatever_its_name(cli, hub):
    assert cli("push", "--metric", "smatch", "ada/exact-smatch").status == 0
    repo = hub.repos["space", "ada/exact-smatch"]
    assert repo.private and metadata(repo.text())["sdk"] == "static" and "app.py" not in repo.files
    for page in ("README.md", metadata(repo.text())["app_file"]):
        assert 'evaluate.load("ada/exact-smatch")' in repo.text(page)
    assert not any(line.startswith("srllm") for line in repo.text("requirements.txt").splitlines())
    assert evaluate.load("ada/exact-smatch", keep_in_memory=True).compute(**GRAPHS)["f1"] == 0.75


@pytest.mark.parametrize("metric", evaluate_modules())
def test_each_page_finds_the_source_beside_it(cli, hub, metric):
    command = ("push", "--metric", metric, "ada/mine", "--gradio")
    assert "need a subscription" in cli(*command).err
    hub.has_paid_plan = True
    assert cli(*command).status == 0
    repo = hub.repos["space", "ada/mine"]
    assert [metadata(repo.text())[key] for key in ("sdk", "app_file", "python_version")] == ["gradio", "app.py", "3.11"]
    assert '"mine.py"' in repo.text("app.py")
    (archive,) = (name for name in repo.files if name.endswith(".zip"))
    assert 'glob("srllm-*.zip")' in repo.text("app.py") and archive in repo.text("mine.py")
    assert f"srllm/metrics/{metric}.py" in zipfile.ZipFile(BytesIO(repo.files[archive])).namelist()


def test_l2sca_s_space_installs_the_model_that_raw_text_needs(cli, hub):
    assert cli("push", "--metric", "l2sca", "ada/mine").status == 0
    lines = hub.repos["space", "ada/mine"].text("requirements.txt").splitlines()
    needed = {one.name: one for one in (Requirement(line) for line in lines if not line.startswith("#"))}
    name, version, *_ = parse_wheel_filename(needed[MODEL].url.rpartition("/")[2])
    assert name == canonicalize_name(MODEL) and version in needed["spacy"].specifier


@pytest.mark.slow
def test_the_spaces_load_where_srllm_is_not_installed(cli, tmp_path, tiny):
    chains = "entity_1 :root(s1 :arg0(x1 / 小猫)) :pro(s2 :arg0(x1 / 它))"
    camr = "# ::snt 猫 睡\n(x2 / 睡-01 :arg0 (x1 / 猫))"
    encoder = {"model_type": tiny("qwen2"), "num_layers": 1}
    cases = {
        "smatch": (GRAPHS, "f1", 0.75),
        "align_smatch": ({"predictions": [camr], "references": [camr]}, "f1", 1),
        "camr_coref": ({"predictions": [chains], "references": [chains]}, "labelled_f1", 1),
        "l2sca": ({"predictions": ["(ROOT (S (NP (NNS Owls)) (VP (VBP hunt))))"]}, "W", 2),
        "bertscore_recall": ({"predictions": ["Owls hunt."], "references": ["Owls hunt."], **encoder}, "mean", 1),
    }
    assert cases.keys() == set(evaluate_modules())
    for name in cases:
        assert cli("push", "--metric", name, f"ada/{name}").status == 0
    code = (
        "import evaluate, importlib.util, json, sys\n"
        "assert importlib.util.find_spec('srllm') is None\n"
        "for name, (inputs, key, _) in json.load(sys.stdin).items():\n"
        "    print(evaluate.load(f'ada/{name}').compute(**inputs)[key])\n"
        "assert '.zip' in sys.modules['srllm'].__file__"
    )
    # The libraries are linked in one by one, and -S leaves out the environment's own folder, which has srllm.
    (libraries := tmp_path / "libraries").mkdir()
    for entry in os.scandir(sysconfig.get_path("purelib")):
        if "srllm" not in entry.name:
            (libraries / entry.name).symlink_to(entry.path)
    settings = os.environ | {"PYTHONPATH": str(libraries)}
    printed = subprocess.check_output(
        [sys.executable, "-S", "-c", code], input=json.dumps(cases), cwd=tmp_path, env=settings, text=True
    )
    assert list(map(float, printed.split())) == pytest.approx([score for _, _, score in cases.values()], abs=1e-5)

import shutil

import pytest

from srllm.runs import pipeline
from srllm.runs.recipe import load_recipe
from tests.support.hub import stand_in_hub
from tests.support.recipes import reviews, write_recipe

BASE = "lab/tiny"


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """Every test here has it, so that none can reach the real Hub."""
    with stand_in_hub(monkeypatch, tmp_path / "hf") as served:
        yield served


@pytest.fixture(scope="session")
def finished(tmp_path_factory, tiny):
    """A run that trained and scored an adapter for a model on the Hub, and that model's repo."""
    folder = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch, stand_in_hub(patch, folder / "hf") as served:
        patch.setenv("SRLLM_CACHE", str(folder / "cache"))
        base = served.add("model", BASE, tiny(), private=False)
        base.tags["v1"] = base.head
        path = write_recipe(folder, f"{BASE}@v1", reviews(10), reviews(4, start=1000))
        settings = ["model.use_peft=true", "train.learning_rate=0.05", "data.tasks.0.license=CC BY 4.0"]
        pipeline.run(load_recipe(path, [*settings, "train.save_strategy=no"]))
    return folder / "run", base


@pytest.fixture
def run(finished, hub, tmp_path):
    """A copy of that run, with its base on this test's Hub."""
    folder, base = finished
    hub.add("model", BASE, base.files, private=False, tags=dict(base.tags))
    return shutil.copytree(folder, tmp_path / "run")

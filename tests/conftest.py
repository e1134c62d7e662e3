import functools
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from srllm.cli.app import main
from srllm.core.process import process_kept

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora (data/) and reference values (expected/), which cannot ship with the project."""
    folder = Path(os.environ.get("SRLLM_TEST_DATA", ROOT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("needs the reference corpora: set SRLLM_TEST_DATA")
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SRLLM_CACHE", str(tmp_path / "srllm-cache"))


@pytest.fixture(scope="module", autouse=True)
def own_process():
    """A test's own Trainer leaves its precision in accelerate's shared state, which the next file must not inherit."""
    with process_kept():
        yield


@pytest.fixture
def every_message(monkeypatch):
    """A study shows all that its cells do, and not a line a minute."""
    monkeypatch.setattr("srllm.core.logging._SECONDS_BETWEEN_DETAILS", 0)


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the srllm command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """``tiny(family, **config)`` is the folder of a tiny random llama, qwen2 or qwen3 model."""
    from tests.support.tiny import save_tiny_model

    @functools.cache
    def folder(family="llama", **settings):
        return save_tiny_model(tmp_path_factory.mktemp(family), family, **settings)

    return folder

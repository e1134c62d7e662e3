import sys
from pathlib import Path

import pytest

from srllm.parsing import spacy_model


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An environment without the model, in which conda is the only other installer."""
    monkeypatch.setattr(spacy_model, "MODEL", "en_made_up")
    monkeypatch.setattr(spacy_model.shutil, "which", {"conda": "conda"}.get)
    monkeypatch.setattr(spacy_model.sysconfig, "get_path", lambda name: str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def test_conda_forge_is_tried_after_spacy_and_nothing_once_it_is_installed(site, monkeypatch, cli):
    programs = []

    def succeeds(command, seconds):
        programs.append(command[0])
        if command[0] == "conda":
            packages = Path(command[command.index("--prefix") + 1]) / "site-packages"
            for folder in ("en_made_up", "en_made_up-3.8.0.dist-info"):
                (packages / folder).mkdir(parents=True)
        return command[0] == "conda"

    monkeypatch.setattr(spacy_model, "succeeds", succeeds)
    assert [cli("download").status for _ in range(2)] == [0, 0]
    assert programs == [sys.executable, "conda"]
    assert (site / "en_made_up-3.8.0.dist-info").is_dir()


def test_a_failure_says_what_to_try(site, monkeypatch, cli):
    monkeypatch.setattr(spacy_model, "succeeds", lambda command, seconds: False)
    failed = cli("download")
    assert failed.status == 2 and "could not download en_made_up. Check the connection." in failed.err

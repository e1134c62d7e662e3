import sys
from pathlib import Path

import pytest

from scripts import install_spacy_model as script


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An environment without the model, in which conda is the only other installer."""
    monkeypatch.setattr(script, "MODEL", "en_made_up")
    monkeypatch.setattr(script.shutil, "which", {"conda": "conda"}.get)
    monkeypatch.setattr(script.sysconfig, "get_path", lambda name: str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def test_conda_forge_is_tried_after_spacy_and_nothing_once_it_is_installed(site, monkeypatch):
    programs = []

    def succeeds(command, seconds):
        programs.append(command[0])
        if command[0] == "conda":
            packages = Path(command[command.index("--prefix") + 1]) / "site-packages"
            for folder in ("en_made_up", "en_made_up-3.8.0.dist-info"):
                (packages / folder).mkdir(parents=True)
        return command[0] == "conda"

    monkeypatch.setattr(script, "succeeds", succeeds)
    script.main()
    script.main()
    assert programs == [sys.executable, "conda"]
    assert (site / "en_made_up-3.8.0.dist-info").is_dir()


def test_failure_is_only_a_warning(site, monkeypatch, capsys):
    monkeypatch.setattr(script, "succeeds", lambda command, seconds: False)
    script.main()
    assert "-m spacy download en_made_up" in capsys.readouterr().err

"""Installing spaCy's small English model, which is not on PyPI, for the Python that is running."""

import importlib.util
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from srllm.core.errors import ModelError

MODEL = "en_core_web_sm"
# spaCy pairs each of its minor versions with the models of the same one; setup.cfg asks for 3.8.
CONDA_PACKAGE = f"spacy-model-{MODEL}=3.8"
SPACY_SECONDS, CONDA_SECONDS = 60, 300


def is_installed() -> bool:
    importlib.invalidate_caches()
    return importlib.util.find_spec(MODEL) is not None


def succeeds(command: list[str], seconds: int) -> bool:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def from_spacy() -> bool:
    return succeeds([sys.executable, "-m", "spacy", "download", MODEL], SPACY_SECONDS) and is_installed()


def from_conda_forge(program: str) -> bool:
    """The package is plain data, so it is unpacked in an environment of its own and copied from there."""
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch) / "model"
        create = ["create", "--yes", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
        if not succeeds([program, *create, "--no-deps", CONDA_PACKAGE], CONDA_SECONDS):
            return False
        unpacked = next(prefix.rglob(f"{MODEL}-*.dist-info"), None)
        if unpacked is None:
            return False
        # The importable folder goes last, so that a copy that was cut off does not count as installed.
        target = Path(sysconfig.get_path("purelib"))
        shutil.copytree(unpacked, target / unpacked.name, dirs_exist_ok=True)
        draft = shutil.copytree(unpacked.with_name(MODEL), target / f".{MODEL}.partial", dirs_exist_ok=True)
        draft.rename(target / MODEL)
    return is_installed()


def install() -> None:
    programs = filter(None, map(shutil.which, ("micromamba", "mamba", "conda")))
    try:
        if is_installed() or from_spacy() or any(map(from_conda_forge, programs)):
            return
    except OSError as error:
        raise ModelError(f"could not install {MODEL}: {error}. Use an environment that you can write to.") from None
    raise ModelError(
        f"could not download {MODEL}. Check the connection. If GitHub cannot be reached from here, install micromamba "
        f"and run this again, to get it from conda-forge. `python -m spacy download {MODEL}` shows spaCy's own error."
    )

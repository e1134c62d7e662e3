"""Install spaCy's small English model for the Python that runs this script. Warns, and exits 0, if it cannot.

The model is not on PyPI. It comes from spaCy's own download, or else from conda-forge.
"""

import importlib.util
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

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


def main() -> None:
    if is_installed():
        return
    programs = filter(None, map(shutil.which, ("micromamba", "mamba", "conda")))
    if from_spacy() or any(map(from_conda_forge, programs)):
        sys.stderr.write(f"Installed {MODEL}.\n")
    else:
        sys.stderr.write(
            f"warning: could not get {MODEL} from spaCy or conda-forge. Parsing with spaCy needs it: "
            f"run `{sys.executable} -m spacy download {MODEL}` once you are online.\n"
        )


if __name__ == "__main__":
    main()

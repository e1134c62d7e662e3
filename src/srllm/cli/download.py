"""``srllm download``."""

from srllm.core.logging import inform
from srllm.parsing import spacy_model


def download() -> None:
    """Install spaCy's English model, which pip cannot.

    Trees, splitting by syntax and L2SCA need it. It comes from spaCy's own download, or else from conda-forge if
    micromamba, mamba or conda is installed. Every other model is fetched from the Hub when it is first used.
    """
    spacy_model.install()
    inform(f"{spacy_model.MODEL} is installed.")

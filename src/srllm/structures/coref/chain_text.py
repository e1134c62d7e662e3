"""The path under which the first release's manual imports from :mod:`srllm.structures.coref.chains`."""

from srllm.structures.coref.chains import read_chains

__all__ = ["read_chains"]

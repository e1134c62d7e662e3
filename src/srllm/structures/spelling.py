"""The path under which the first release's manual imports from :mod:`srllm.structures.english`."""

from srllm.structures.english import evened

__all__ = ["evened"]

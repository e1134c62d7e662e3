"""The path under which the first release's manual imports from :mod:`srllm.structures.coref.files`."""

from srllm.structures.coref.files import read_linear_document

__all__ = ["read_linear_document"]

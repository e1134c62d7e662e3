"""The path under which the first release's manual imports from :mod:`srllm.tasks.spider`."""

from srllm.tasks.spider import query_in

__all__ = ["query_in"]

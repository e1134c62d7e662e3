"""The path under which the first release's manual imports from :mod:`srllm.metrics.sql`."""

from srllm.metrics.sql import judge

__all__ = ["judge"]

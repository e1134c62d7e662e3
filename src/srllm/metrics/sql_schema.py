"""The path under which the first release's manual imports from :mod:`srllm.metrics.sql`."""

from srllm.metrics.sql import Column, Schema, Table

__all__ = ["Column", "Schema", "Table"]

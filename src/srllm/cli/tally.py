"""Warning of the items that a command could not handle, while it goes on with the others."""

from dataclasses import dataclass
from pathlib import Path

from srllm.core.console import warn


@dataclass
class Tally:
    """Names the line of each failure, and counts them."""

    path: str | Path
    count: int = 0

    def add(self, line: int, problem: str) -> None:
        self.count += 1
        warn(f"{self.path}:{line}: {problem}")

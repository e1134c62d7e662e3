"""What one push sends to one repo."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from srllm.core.records import FORMAT, MANIFEST
from srllm.runs.publishing.cards import CARD, Card

Kind: TypeAlias = Literal["dataset", "model", "space"]
Content: TypeAlias = Path | bytes


@dataclass(frozen=True)
class Parcel:
    kind: Kind
    repo: str
    card: Card
    #: Becomes srllm.json, which also lists the files, so that the next push knows which of them are ours to remove.
    record: Mapping[str, Any]
    files: Mapping[str, Content]
    #: Makes the files that take too long for a dry run: the merged weights.
    make_weights: Callable[[], Mapping[str, Content]] | None = None

    def contents(self) -> dict[str, Content]:
        names = sorted({CARD, MANIFEST, *self.files})
        record = as_json({"format": FORMAT, **self.record, "files": names})
        everything = {**self.files, CARD: str(self.card).encode(), MANIFEST: record}
        return {name: everything[name] for name in names}

    def sizes(self) -> dict[str, int]:
        return {
            name: len(content) if isinstance(content, bytes) else content.stat().st_size
            for name, content in self.contents().items()
        }

    def written(self) -> dict[str, str]:
        """The text of the files that were written for this push, as against copied."""
        made = ((name, content) for name, content in self.contents().items() if isinstance(content, bytes))
        return {name: content.decode(errors="replace") for name, content in made}


def as_json(value: Any) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode()

"""A repo's card: YAML metadata above Markdown. The templates are in data_cards/hub/."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from srllm.core.errors import InputError
from srllm.core.markdown import as_block, as_text
from srllm.core.shipped import shipped
from srllm.core.templates import render
from srllm.core.yaml_text import dump_yaml, load_yaml

CARD = "README.md"
_FRONT_MATTER = re.compile(r"\s*---\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)
#: A push may leave these out because they no longer hold.
_SOMETIMES_OURS = ("base_model", "base_model_relation", "datasets", "language", "model-index", "pipeline_tag")


@dataclass(frozen=True)
class Card:
    metadata: dict[str, Any]
    body: str

    @classmethod
    def read(cls, text: str, where: str = CARD) -> Self:
        found = _FRONT_MATTER.match(text)
        metadata = (load_yaml(f"\n{found[1]}", where) or {}) if found else {}
        if not isinstance(metadata, dict):
            raise InputError("has metadata that is not a mapping of keys to values. Mend it on the Hub.", where)
        return cls(metadata, text[found.end() :] if found else text)

    def __str__(self) -> str:
        return f"---\n{dump_yaml(self.metadata)}---\n{self.body}"

    def with_metadata(self, values: dict[str, Any]) -> Self:
        """Empty values are left out."""
        return replace(self, metadata=self.metadata | {key: value for key, value in values.items() if value})

    def inheriting(self, earlier: "Card") -> Self:
        """With what the owner added to the earlier card's metadata, such as a model's licence."""
        ours = {*self.metadata, *_SOMETIMES_OURS}
        return self.with_metadata({key: value for key, value in earlier.metadata.items() if key not in ours})


def section(name: str, /, **values: Any) -> str:
    """A template must pass whatever a user wrote through ``text`` or ``block``."""
    return render(shipped("data_cards") / "hub" / f"{name}.md", text=as_text, block=as_block, **values)

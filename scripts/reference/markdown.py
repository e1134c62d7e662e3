"""From the code's own markup to Markdown that both MkDocs and GitHub show."""

import re
from collections.abc import Iterable, Sequence


def prose(text: str) -> str:
    """One paragraph of a docstring, a comment or a help text, on one line."""
    text = re.sub(r":\w+:(?=`)", "", " ".join(text.split())).replace("``", "`")
    parts = text.split("`")
    parts[::2] = [_outside_code(part) for part in parts[::2]]
    return "`".join(parts)


def _outside_code(text: str) -> str:
    return re.sub(r"(?<![\w-])(--[a-z][\w-]*|-o\b)", r"`\1`", re.sub(r"[*|]", r"\\\g<0>", text).replace("<", "&lt;"))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")

"""Rendering the Jinja files of prompts and cards, with users' text kept as text."""

import functools
import re
from pathlib import Path
from typing import Any

import jinja2

# An underscore inside a word marks nothing, and neither do brackets that make no link.
_MARKUP = re.compile(r"[\\`*|~$#<>&]|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])")


def as_text(value: object) -> str:
    """For use within a line or a table's cell. Line breaks become spaces."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))


def as_code(value: object) -> str:
    """A name in backticks, or as plain text if it could end them."""
    return as_text(value) if re.search(r"[`\r\n]", str(value)) else f"`{value}`"


def as_block(text: str, language: str = "text") -> str:
    """A code block, with a fence that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def render(template: Path, /, **values: Any) -> str:
    """Fill a template file. Values are inserted as text and never read as Jinja; a missing one is an error."""
    return _load(template).render(values).strip()


@functools.cache
def _load(template: Path) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(text=as_text, code=as_code)
    return environment.get_template(template.name)

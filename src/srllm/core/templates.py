"""Rendering the Jinja files that hold prompts and cards."""

import functools
from pathlib import Path
from typing import Any

import jinja2

from srllm.core.markdown import as_code, as_text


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

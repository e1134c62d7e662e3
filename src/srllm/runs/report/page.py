"""Filling the HTML templates. Every value is escaped, bounded in length, and rid of what would not show as itself."""

import base64
import functools
import hashlib
import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from srllm.core.logging import visible
from srllm.core.package import VERSION

REPORT = "report.html"
_TEMPLATES = Path(__file__).parent / "templates"
_HEAD, _TAIL = 2000, 500
_HAN = re.compile("[\u4e00-\u9fff]")


def render_page(template: str, **values: Any) -> str:
    """The policy names the one style sheet by its hash, so the page can load and run nothing else."""
    style = (_TEMPLATES / "report.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    return _environment().get_template(template).render(values, style=Markup(style), policy=policy, version=VERSION)


@functools.cache
def _environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(_TEMPLATES)
    environment = jinja2.Environment(loader=loader, autoescape=True, finalize=_shown, undefined=jinja2.StrictUndefined)
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters["grouped"] = "{:,}".format
    environment.tests["chinese"] = lambda value: bool(_HAN.search(str(value)))
    return environment


def _shown(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    if (cut := len(value) - _HEAD - _TAIL) > 0:
        value = f"{value[:_HEAD]} [… {cut:,} characters left out …] {value[-_TAIL:]}"
    return visible(value.replace("\r\n", "\n"))

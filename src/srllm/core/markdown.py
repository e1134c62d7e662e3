"""Putting users' text into a Markdown page so that it is shown as it is, and never as markup."""

import html
import re

# An underscore inside a word marks nothing, and neither does the rest of the punctuation in the middle of a line.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")


def as_text(value: object) -> str:
    """For use within a line or a table's cell. Line breaks become spaces."""
    return html.escape(_MARKUP.sub(r"\\\g<0>", " ".join(str(value).split())), quote=False)


def as_code(value: object) -> str:
    """A name in backticks, or as plain text if it could end them."""
    return as_text(value) if re.search(r"[`\r\n]", str(value)) else f"`{value}`"


def as_block(text: str, language: str = "text") -> str:
    """A code block, with a fence that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"

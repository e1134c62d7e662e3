"""The public names, from their signatures and docstrings."""

import inspect
import re
import textwrap
from collections.abc import Iterator

import srllm
from scripts.reference.markdown import prose

_OPENING = """\
# Python interface

These are all the public names of `srllm`, and `help(srllm.NAME)` prints the same text.
[The guide](../guides/python.md) shows them at work. Keywords are [the commands' flags](commands.md), with `_` for `-`.
In the examples, `runs/reviews` is a finished run of the recipe `reviews.yaml`, and `SERVER` is a server's URL."""


def blocks() -> Iterator[str]:
    members = {name: getattr(srllm, name) for name in srllm.__all__ if name != "__version__"}
    errors = [name for name, one in members.items() if inspect.isclass(one) and issubclass(one, Exception)]
    groups = {
        "Functions": [name for name, one in members.items() if inspect.isfunction(one)],
        "Classes": [name for name, one in members.items() if inspect.isclass(one) and name not in errors],
        "Errors and warnings": errors,
    }
    yield _OPENING
    for title, names in groups.items():
        yield f"## {title}"
        yield ", ".join(f"[`{name}`](#srllm{name.lower()})" for name in names)
        for name in names:
            yield f"### srllm.{name}"
            yield from _member(f"srllm.{name}", members[name])


def _member(name: str, member: object) -> Iterator[str]:
    if inspect.isfunction(member):
        yield f"```text\n{_call(name, member)}\n```"
    yield from _docstring(inspect.getdoc(member))
    for key, part in vars(member).items() if inspect.isclass(member) else ():
        if not key.startswith("_") and (inspect.isfunction(part) or isinstance(part, property)) and part.__doc__:
            yield f"#### {member.__name__}.{key}"
            yield from _member(key, part)


def _call(name: str, function) -> str:
    """Without the types, which the docstring gives in words."""
    parameters = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def _docstring(text: str) -> Iterator[str]:
    words, prompt, example = text.partition(">>> ")
    for paragraph in filter(str.strip, words.split("\n\n")):
        heading, _, body = paragraph.partition("\n")
        if heading in ("Args:", "Attributes:"):
            entries = [entry.partition(": ") for entry in re.split(r"\n(?=\S)", textwrap.dedent(body))]
            yield "\n".join(f"- `{name}`: {prose(meaning)}" for name, _, meaning in entries)
        else:
            yield prose(paragraph)
    if example:
        yield f"```pycon\n{prompt}{example.replace('<BLANKLINE>', '')}\n```"

"""The commands, from their help."""

import inspect
import re
from collections.abc import Iterator

import typer

from scripts.reference.markdown import prose, table
from srllm.cli.app import GROUPS, application
from srllm.cli.help import EXAMPLES, rows_of, usage_of

_OPENING = """\
# Commands

Results go to standard output, or to the file that `-o` names. Progress and warnings go to standard error. As a file,
`-` is standard input. `srllm COMMAND --help` prints what this page says, and most commands are also
[Python functions](python.md).

| Exit status | Meaning |
|--:|---|
| 0 | Done. Rows that failed are counted on standard error, and keep their places in the output. |
| 1 | `srllm check` has findings. |
| 2 | The input is bad, and one message names the file, the line and the fix. Or there is no usable result, because \
every row failed or a score was withheld. |"""


def blocks() -> Iterator[str]:
    commands = typer.main.get_command(application()).commands
    yield _OPENING
    links = [(title, ", ".join(f"[`{name}`](#srllm-{name})" for name in names)) for title, names in GROUPS.items()]
    yield table(["To", "Use"], links)
    for title, names in GROUPS.items():
        yield f"## {title}"
        for name in names:
            yield from _command(name, commands[name])


def _command(name: str, command) -> Iterator[str]:
    context = command.context_class(command, info_name=name, help_option_names=[])
    arguments, options = (rows_of(command, context, kind) for kind in ("argument", "option"))
    yield f"### srllm {name}"
    yield f"```text\n{' '.join(['srllm', name, *usage_of(command), *['[OPTIONS]'] * bool(options)])}\n```"
    yield from map(prose, inspect.cleandoc(command.help).split("\n\n"))
    if name in EXAMPLES:
        yield f"```sh\nsrllm {name} {EXAMPLES[name]}\n```"
    if rows := arguments + options:
        yield table(["Argument or flag", "Meaning"], [(_name(flag), _meaning(text)) for flag, text in rows])


def _name(flag: str) -> str:
    """A bar would end the table's cell."""
    return f"`{flag.replace('|', '/')}`"


def _meaning(text: str) -> str:
    return prose(re.sub(r"\[default: (.*)]", r"Default: \1.", text).replace("[required]", "Required."))

"""The ``srllm`` command."""

import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from srllm.cli.output import reporting_errors
from srllm.core import distributed
from srllm.core.package import VERSION
from srllm.core.registry import Registry

COMMANDS: Registry[Callable[..., None]] = Registry(
    "command",
    build="srllm.cli.run:build",
    check="srllm.cli.graphs:check",
    compare="srllm.cli.compare:compare",
    convert="srllm.cli.graphs:convert",
    describe="srllm.cli.describe:describe",
    ensemble="srllm.cli.graphs:ensemble",
    eval="srllm.cli.run:eval",
    mine="srllm.cli.simplify:mine",
    parse="srllm.cli.parse:parse",
    push="srllm.cli.push:push",
    run="srllm.cli.run:run",
    score="srllm.cli.score:score",
    simplify="srllm.cli.simplify:simplify",
    subgraphs="srllm.cli.graphs:subgraphs",
    synthesize="srllm.cli.tasks:synthesize",
    tasks="srllm.cli.tasks:tasks",
    train="srllm.cli.run:train",
)


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_options)
    # Only the command that was asked for is imported, so that quick commands start quickly.
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        app.command(name)(COMMANDS[name])
    with distributed.launched(), reporting_errors():
        if distributed.count() > 1 and arguments[:1] != ["train"]:
            distributed.require_whole_models()
        app(arguments, prog_name="srllm")


def _show_version(asked: bool) -> None:
    if asked:
        print(VERSION)
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Structured representations (AMR, Chinese AMR, parse trees, first-order logic) for language models."""

"""The ``srllm`` command."""

import importlib
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from srllm.cli import commands
from srllm.cli.output import reporting_errors
from srllm.core import processes
from srllm.core.version import VERSION


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_options)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    # Only the command that was asked for is imported, so that quick commands start quickly.
    for name in arguments[:1] if arguments and arguments[0] in names else names:
        app.command(name)(getattr(importlib.import_module(f"{commands.__name__}.{name}"), name))
    with processes.launched(), reporting_errors():
        if processes.count() > 1 and arguments[:1] != ["train"]:
            processes.require_whole_models()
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

"""The ``srllm`` command."""

import copy
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from srllm.cli.output import reporting_errors
from srllm.core import distributed
from srllm.core.errors import InputError, in_shell
from srllm.core.package import VERSION
from srllm.core.registry import Registry

COMMANDS: Registry[Callable[..., None]] = Registry(
    "command",
    align="srllm.cli.align:align",
    build="srllm.cli.run:build",
    cache="srllm.cli.cache:cache",
    check="srllm.cli.graphs:check",
    compare="srllm.cli.compare:compare",
    convert="srllm.cli.graphs:convert",
    describe="srllm.cli.describe:describe",
    draw="srllm.cli.draw:draw",
    ensemble="srllm.cli.graphs:ensemble",
    eval="srllm.cli.run:eval",
    generate="srllm.cli.describe:generate",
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


class _Command(TyperCommand):
    """Refuses two values for a flag that takes one, where typer would keep the last without a word."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        single = [param for param in self.params if isinstance(param, TyperOption) and not param.multiple]
        listing = copy.copy(self)
        listing.params = [_as_list(param) if param in single else param for param in self.params]
        values, *_ = listing.make_parser(ctx).parse_args(args=list(args))
        for flag in single:
            if len(set(values.get(str(flag.name), ()))) > 1:
                names = " or ".join(flag.opts + flag.secondary_opts)
                raise InputError(f"{names} is given more than once, and takes one value. Keep one.")
        return super().parse_args(ctx, args)


def _as_list(flag: Any) -> Any:
    listed = copy.copy(flag)
    listed.multiple = True
    return listed


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_options)
    # Only the command that was asked for is imported, so that quick commands start quickly.
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        app.command(name, cls=_Command)(COMMANDS[name])
    with in_shell(), distributed.launched(), reporting_errors():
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

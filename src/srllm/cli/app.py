"""The ``srllm`` command."""

import copy
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from srllm.cli.help import EXAMPLES, row_of, rows_of, usage_of
from srllm.cli.output import reporting_errors
from srllm.core import distributed
from srllm.core.errors import InputError, in_shell
from srllm.core.package import VERSION
from srllm.core.registry import Registry

#: Each command under the heading that it has in the help and in the manual.
GROUPS = {
    "Train, score and compare models": {
        "run": "srllm.cli.run:run",
        "build": "srllm.cli.run:build",
        "train": "srllm.cli.run:train",
        "eval": "srllm.cli.run:eval",
        "compare": "srllm.cli.compare:compare",
        "predict": "srllm.cli.predict:predict",
        "push": "srllm.cli.push:push",
        "tasks": "srllm.cli.tasks:tasks",
        "synthesize": "srllm.cli.tasks:synthesize",
    },
    "Make structures, and put them into words": {
        "parse": "srllm.cli.parse:parse",
        "align": "srllm.cli.align:align",
        "describe": "srllm.cli.describe:describe",
        "generate": "srllm.cli.describe:generate",
    },
    "Split long sentences": {
        "simplify": "srllm.cli.simplify:simplify",
        "subgraphs": "srllm.cli.graphs:subgraphs",
        "mine": "srllm.cli.simplify:mine",
    },
    "Score and inspect graphs": {
        "score": "srllm.cli.score:score",
        "draw": "srllm.cli.draw:draw",
        "check": "srllm.cli.graphs:check",
        "convert": "srllm.cli.graphs:convert",
        "ensemble": "srllm.cli.graphs:ensemble",
    },
    "Look after the installation": {
        "download": "srllm.cli.download:download",
        "cache": "srllm.cli.cache:cache",
    },
}
COMMANDS: Registry[Callable[..., None]] = Registry(
    "command", **{name: place for group in GROUPS.values() for name, place in group.items()}
)


class _Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for heading, names in GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), _first_sentence(self.commands[name].help)) for name in names])


def _first_sentence(text: str | None) -> str:
    return " ".join((text or "").split()).partition(". ")[0].rstrip(".") + "."


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*usage_of(self), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        if self.name in EXAMPLES:
            with formatter.section("Example"):  # not wrapped, so that it can be copied
                formatter.write(f"  srllm {self.name} {EXAMPLES[self.name]}\n")
        for kind in ("argument", "option"):
            if rows := rows_of(self, ctx, kind):
                with formatter.section(f"{kind.title()}s"):
                    formatter.write_dl(rows)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Says what a missing argument is for, and refuses two values for a flag, of which typer keeps the last."""
        single = [param for param in self.params if isinstance(param, TyperOption) and not param.multiple]
        listing = copy.copy(self)
        listing.params = [_as_list(param) if param in single else param for param in self.params]
        try:
            values, *_ = listing.make_parser(ctx).parse_args(args=list(args))
        except typer.TyperException as error:
            if "No such option" not in str(error) or all(param.name != "overrides" for param in self.params):
                raise
            keys = "A recipe's keys take no dashes, as in seed=3 or train.learning_rate=1e-4."
            raise InputError(f"{error.format_message()}. {keys} `{ctx.command_path} --help` lists the flags.") from None
        for flag in single:
            if len(set(values.get(str(flag.name), ()))) > 1:
                names = " or ".join(flag.opts + flag.secondary_opts)
                raise InputError(f"{names} is given more than once, and takes one value. Keep one.")
        missing = [param for param in self.params if param.required and not values.get(str(param.name))]
        if missing and "help" not in values:
            name, text = row_of(missing[0], ctx)
            meaning = text.removesuffix("[required]").strip()
            raise InputError(f"`{ctx.command_path}` needs {name}. {meaning}")
        return super().parse_args(ctx, args)


def _as_list(flag: Any) -> Any:
    listed = copy.copy(flag)
    listed.multiple = True
    return listed


def application(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=_Group,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"max_content_width": 120, "help_option_names": ["-h", "--help"]},
        epilog="Start with `srllm run demo`. `srllm COMMAND --help` explains a command, with an example.",
    )
    app.callback()(_options)
    for name in names:
        app.command(name, cls=_Command)(COMMANDS[name])
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # Only the command that was asked for is imported, so that quick commands start quickly.
    app = application(arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS)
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
    """Test whether a sentence's structure helps a language model, and make and score such structures.

    A structure is a graph of who does what to whom (AMR, or CAMR for Chinese), a parse tree or a formula of logic.
    A recipe is a YAML file that names the data and the model, and says how to train and score it.
    """

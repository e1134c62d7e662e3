from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from srllm.cli.options import ApiKeyEnv, Concurrency, MaxNewTokens, ModelName, Server, from_flags, given, model_setting
from srllm.cli.output import Failures, Output, results_to
from srllm.core.errors import InputError
from srllm.core.logging import inform, progress
from srllm.core.reading import chunks

if TYPE_CHECKING:
    from srllm.parsing.refiner import Refiner
    from srllm.structures.base import Entry, Structure


def describe(
    file: Annotated[Path, typer.Argument(help="Graphs, trees or formulas, or a table of them; - is standard input.")],
    structure: Annotated[str, typer.Option(metavar="amr|pst|fol", help="The structure that the file holds.")],
    model: ModelName = None,
    server: Server = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Concurrency = None,
    max_new_tokens: MaxNewTokens = None,
    column: Annotated[str | None, typer.Option(help="The column of a table that holds the structures.")] = None,
    output: Output = None,
) -> None:
    """Say in English what each structure says, one a line. With --model, that model rewords the rule text."""
    from srllm.structures.registry import STRUCTURES

    kind = STRUCTURES[structure.lower()]
    total = sum(1 for _ in kind.read(file, column))
    refiner = None
    if (setting := model_setting(model, server, api_key_env, concurrency)) is not None:
        from srllm.parsing.refiner import Refiner, RefinerConfig

        config = from_flags(RefinerConfig, model=setting, decoding=given(max_new_tokens=max_new_tokens))
        refiner = Refiner(kind.name, config)
    unreadable, unrefined = Failures(file), Failures(file)
    with results_to(output) as stream, progress("describing", total) as advance:
        for items in chunks(kind.read(file, column)):
            results = _refined(refiner, items, advance) if refiner else _by_rule(kind, items, advance)
            for item, (text, problem) in zip(items, results, strict=True):
                if problem:
                    (unreadable if text is None else unrefined).add(item.line, problem)
                print((text or "").replace("\n", " "), file=stream)
        if unreadable.count == total:
            raise InputError(f"holds no {kind.title} that can be read. Check --structure and --column.", file)
    summary = f"described {total - unreadable.count:,} of {total:,} items; {unreadable.count:,} unreadable"
    inform(summary + (f"; {unrefined.count:,} kept the rule text" if refiner else ""))


def _by_rule(
    kind: "Structure", items: list["Entry"], advance: Callable[[int], None]
) -> Iterator[tuple[str | None, str | None]]:
    for item in items:
        try:
            yield kind.describe(item.text), None
        except InputError as error:
            yield None, error.problem
        advance(1)


def _refined(
    refiner: "Refiner", items: list["Entry"], advance: Callable[[int], None]
) -> Iterator[tuple[str | None, str | None]]:
    return ((result.text, result.problem) for result in refiner.describe([item.text for item in items], advance))

from pathlib import Path
from typing import Annotated, Literal

import typer

from srllm.cli.model_options import (
    ApiKeyEnv,
    Concurrency,
    MaxNewTokens,
    ModelName,
    Server,
    flag,
    given,
    model_setting,
)
from srllm.cli.output import Output
from srllm.cli.parse_jobs import parse_camr, parse_coref, parse_texts
from srllm.core.errors import InputError, unknown

#: The flags that only some structures take.
_ONLY_FOR = {
    "to": ["camr"],
    "lexicon": ["camr"],
    "grammar": ["camr", "coref"],
    "window": ["coref"],
    "carry": ["coref"],
    "whole_documents": ["coref"],
}


def parse(
    file: Annotated[
        Path,
        typer.Argument(help="One text a line, tokenised for camr, or a table; for coref, graphs. - is standard input."),
    ],
    structure: Annotated[str, typer.Option(metavar="amr|camr|coref|pst|fol", help="The structure to make.")],
    model: ModelName = None,
    server: Server = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Concurrency = None,
    max_new_tokens: MaxNewTokens = None,
    instruction: Annotated[
        str | None, typer.Option(help="The system message that the model was fine-tuned with. It gets no examples.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The column of a table that holds the texts.")] = None,
    to: Annotated[
        Literal["camr", "linear", "tuples"] | None, typer.Option(help="For camr: the format to write.  [default: camr]")
    ] = None,
    grammar: Annotated[
        bool | None, typer.Option(help="For camr and coref: keep to a grammar.  [default: unless --server]")
    ] = None,
    lexicon: Annotated[
        Path | None, typer.Option(help="For camr: the grammar's lexicon, or its corpus.  [default: the model's own]")
    ] = None,
    window: Annotated[
        int | None,
        typer.Option(metavar="TOKENS", help="For coref: a prompt and its answer.  [default: as trained, or 8192]"),
    ] = None,
    carry: Annotated[
        int | None, typer.Option(help="For coref: earlier entities listed in a window.  [default: as trained, or 32]")
    ] = None,
    whole_documents: Annotated[
        bool | None,
        typer.Option("--whole-documents/--no-whole-documents", help="For coref: one window each, or a refusal."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write a JSON line for each, with its faults.")] = False,
    output: Output = None,
) -> None:
    """Make a structure for each text. Without --model, AMRBART makes amr, spaCy pst, and rules coref."""
    from srllm.structures.kinds import KINDS

    structure = structure.lower()
    settings = given(
        model=model_setting(model, server, api_key_env, concurrency),
        instruction=instruction,
        decoding=given(max_new_tokens=max_new_tokens),
    )
    flags = given(to=to, grammar=grammar, lexicon=lexicon, window=window, carry=carry, whole_documents=whole_documents)
    if structure not in (known := [*KINDS, "camr", "coref"]):
        raise InputError(unknown("structure", structure, known))
    for name in (name for name in flags if structure not in _ONLY_FOR[name]):
        raise InputError(f"{flag(name)} is only for --structure {' or '.join(_ONLY_FOR[name])}. Remove it.")
    if structure == "camr":
        if model is None:
            raise InputError("camr needs a model that was tuned to parse it. Add --model, such as runs/camr/model.")
        if column is not None:
            raise InputError('--column is not for camr. In JSON lines, call the field "sentence" or "tokens".')
        if to and as_json:
            raise InputError("--to and --json each name a format. Give one.")
        parse_camr(file, settings | given(grammar=grammar, lexicon=lexicon), None if as_json else to or "camr", output)
    elif structure == "coref":
        if column is not None:
            raise InputError("--column is not for coref, which reads graphs in CAMR or UMR. Remove it.")
        if model is None and (idle := flags | given(instruction=instruction, max_new_tokens=max_new_tokens)):
            raise InputError(f"the rules take no {flag(next(iter(idle)))}. Add --model, or remove it.")
        parse_coref(file, settings | flags, as_json, output)
    else:
        parse_texts(file, structure, settings, column, as_json, output)

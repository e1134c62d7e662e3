"""The flags that several commands share."""

from typing import Annotated, Any, TypeVar

import typer

from srllm.core.errors import InputError

ModelName = Annotated[
    str | None,
    typer.Option("--model", metavar="ID", help="A model folder or Hub id; with --server, the model's name there."),
]
Server = Annotated[
    str | None, typer.Option(metavar="URL", help="An OpenAI-compatible server, such as http://localhost:8000/v1.")
]
ApiKeyEnv = Annotated[
    str | None, typer.Option(metavar="NAME", help="The environment variable that holds the server's key.")
]
Concurrency = Annotated[int | None, typer.Option(help="Requests sent to the server at once.  [default: 8]")]
MaxNewTokens = Annotated[int | None, typer.Option(help="The longest reply, in tokens.")]
Config = TypeVar("Config")
Sigma = Annotated[int, typer.Option(min=0, help="Rule 1: split out a predicate with more relations than this.")]
Rule3 = Annotated[bool, typer.Option(help="Rule 3: split out predicates under inverse roles, as :ARG0-of.")]
MinDescendants = Annotated[
    int, typer.Option(min=0, help="Apply Rule 3 only to a predicate with at least this many nodes below it.")
]
KeepScope = Annotated[
    bool, typer.Option("--keep-scope", help="Split nothing out of a negation, condition, wish or report.")
]


def model_setting(model: str | None, server: str | None, api_key_env: str | None, concurrency: int | None) -> Any:
    """The model as a recipe would name it, or ``None`` if the flags name none."""
    if server is None:
        if api_key_env is not None or concurrency is not None:
            raise InputError("--api-key-env and --concurrency are for a server. Add --server URL.")
        if model is not None and model.startswith(("http://", "https://")):
            raise InputError("--model is a URL. Give the URL as --server, and the model's name there as --model.")
        return model
    if model is None:
        raise InputError("--server needs the name of the model there. Add --model NAME.")
    return given(server=server, name=model, api_key_env=api_key_env, concurrency=concurrency)


def flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def given(**settings: Any) -> dict[str, Any]:
    """The settings whose flags were given."""
    return {key: value for key, value in settings.items() if value is not None}


def from_flags(section: type[Config], **settings: Any) -> Config:
    """Fill a recipe section from flags, and blame a wrong value on its flag."""
    from pydantic import ValidationError

    try:
        return section(**given(**settings))
    except ValidationError as error:
        first = error.errors()[0]
        key = {"name": "model", "model_name_or_path": "model"}.get(last := str(first["loc"][-1]), last)
        problem = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(f"{flag(key)}: {problem}.") from None

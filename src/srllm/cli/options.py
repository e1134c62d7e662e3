"""The flags that several commands share."""

from typing import Annotated

import typer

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
ExtraBody = Annotated[
    str | None, typer.Option(metavar="JSON", help="Further fields for each request. One that is null is left out.")
]
MaxNewTokens = Annotated[int | None, typer.Option(help="The longest reply, in tokens.")]
Sigma = Annotated[int, typer.Option(min=0, help="Rule 1: split out a predicate with more relations than this.")]
Rule3 = Annotated[bool, typer.Option(help="Rule 3: split out predicates under inverse roles, as :ARG0-of.")]
MinDescendants = Annotated[
    int, typer.Option(min=0, help="Apply Rule 3 only to a predicate with at least this many nodes below it.")
]
KeepScope = Annotated[
    bool, typer.Option("--keep-scope", help="Split nothing out of a negation, condition, wish or report.")
]

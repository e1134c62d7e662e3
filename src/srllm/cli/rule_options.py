"""The flags of the commands that split AMR graphs."""

from typing import Annotated

import typer

Sigma = Annotated[int, typer.Option(min=0, help="Rule 1: split out a predicate with more relations than this.")]
Rule3 = Annotated[bool, typer.Option(help="Rule 3: split out predicates under inverse roles, as :ARG0-of.")]
MinDescendants = Annotated[
    int, typer.Option(min=0, help="Apply Rule 3 only to a predicate with at least this many nodes below it.")
]
KeepScope = Annotated[
    bool, typer.Option("--keep-scope", help="Split nothing out of a negation, condition, wish or report.")
]

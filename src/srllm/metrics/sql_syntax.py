"""Parsing one SQLite query, from text that may be anything."""

import re
import sqlite3
from contextlib import closing

from sqlglot import Dialect, TokenType, exp
from sqlglot.tokenizer_core import Token

from srllm.core.errors import InputError

MAX_CHARACTERS = 10_000
_SQLITE = Dialect.get_or_raise("sqlite")
# sqlglot backtracks, and takes exponential time over a run of joins without ON. This counts discarded nodes too.
_MAX_NODES = 20_000
# Systems that write token by token split these operators, and Spider's own parser accepts that.
_SPLIT_OPERATOR = re.compile(r"([!<>])\s++=")
_SYNTAX_ERROR = re.compile(r"syntax error|incomplete input|unrecognized token|one statement at a time")
_QUERY_START = re.compile(r"(?:\s++|--[^\n]*+|/\*.*?\*/)*+(?:select|with)\b", re.IGNORECASE | re.DOTALL)


def parse_query(text: str) -> exp.Query:
    """The tree of a single SELECT statement. Anything else is an :class:`InputError` that says why."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it is longer than {MAX_CHARACTERS:,} characters")
    if not _QUERY_START.match(text):
        raise InputError("it does not start with SELECT or WITH")
    text = _SPLIT_OPERATOR.sub(r"\1=", text)
    _check_syntax(text)
    try:
        trees = _SQLITE.parser(max_nodes=_MAX_NODES).parse(_tokens(text), text)
    # Beside its own errors, sqlglot lets out whatever its builders raise on a function with odd arguments.
    except Exception as error:
        raise InputError("it is too intricate, or uses syntax that sqlglot does not read") from error
    statements = [tree for tree in trees if tree and not isinstance(tree, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(statements[0], exp.Query):
        raise InputError("it is not a single query")
    return statements[0]


def _tokens(text: str) -> list[Token]:
    """sqlglot tries ``date(...)`` as a type before it tries a call, which doubles the time with each nested one.

    SQLite has types only after AS, so elsewhere their names are marked as plain ones.
    """
    tokens = _SQLITE.tokenize(text)
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_call = after.token_type == TokenType.L_PAREN and before.token_type != TokenType.ALIAS
        if is_call and token.token_type in _SQLITE.parser_class.TYPE_TOKENS:
            token.token_type = TokenType.VAR
    return tokens


def _check_syntax(text: str) -> None:
    """sqlglot forgives what no database does, such as WHERE after GROUP BY, so SQLite's parser has the first word."""
    with closing(sqlite3.connect(":memory:")) as database:
        # The statement is refused as soon as it has been parsed, so nothing ever runs.
        database.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)
        try:
            database.execute(text)
        except sqlite3.Error as error:
            if _SYNTAX_ERROR.search(str(error)):
                raise InputError(str(error).rstrip(".")) from None
        except ValueError:
            raise InputError("it holds characters that are not text") from None

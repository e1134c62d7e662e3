"""Spider's exact set match (Yu et al. 2018): parsing two queries against a schema, and comparing their clauses.

A form is a digest of what counts in a part of a query, so an alias that is used many times costs no more than one.
"""

import functools
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from sqlglot import Dialect, TokenType, exp
from sqlglot.tokenizer_core import Token

from srllm.core.errors import InputError
from srllm.core.reading import digest

#: A table's name and the name of one of its columns.
ColumnPlace: TypeAlias = tuple[str, str]
MAX_CHARACTERS = 10_000
_SQLITE = Dialect.get_or_raise("sqlite")
# sqlglot backtracks, and takes exponential time over a run of joins without ON. This counts discarded nodes too.
_MAX_NODES = 20_000
# Systems that write token by token split these operators, and Spider's own parser accepts that.
_SPLIT_OPERATOR = re.compile(r"([!<>])\s++=")
_SYNTAX_ERROR = re.compile(r"syntax error|incomplete input|unrecognized token|one statement at a time")
_QUERY_START = re.compile(r"(?:\s++|--[^\n]*+|/\*.*?\*/)*+(?:select|with)\b", re.IGNORECASE | re.DOTALL)
Verdict: TypeAlias = Literal["match", "mismatch", "unparsable"]
_VALUE = "value"


@dataclass(frozen=True)
class Column:
    name: str
    type: str = "text"


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    name: str
    tables: tuple[Table, ...]
    #: Each referring column, with the column that it refers to.
    foreign_keys: tuple[tuple[ColumnPlace, ColumnPlace], ...] = ()

    @functools.cached_property
    def identities(self) -> dict[str, dict[str, str]]:
        """By table and column, in lower case: a name that columns share if a chain of foreign keys joins them."""
        joined: dict[str, set[str]] = {}
        for key in self.foreign_keys:
            ends = {".".join(place).lower() for place in key}
            group = ends.union(*(joined.get(end, ()) for end in ends))
            joined.update(dict.fromkeys(group, group))

        def identity(table: Table, column: Column) -> str:
            name = f"{table.name}.{column.name}".lower()
            return min(joined.get(name, {name}))

        return {
            table.name.lower(): {column.name.lower(): identity(table, column) for column in table.columns}
            for table in self.tables
        }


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


def judge(prediction: str, gold: str, schema: Schema) -> Verdict:
    """``unparsable`` is anything but one query over the schema's tables and columns. Only a bad ``gold`` raises."""
    expected = check_gold(gold, schema)
    try:
        return "match" if _form(prediction, schema) == expected else "mismatch"
    except InputError:
        return "unparsable"


def exact_set_match(prediction: str, gold: str, schema: Schema) -> bool:
    return judge(prediction, gold, schema) == "match"


def check_gold(gold: str, schema: Schema) -> str:
    """The form of a gold query, or an :class:`InputError` that says why it has none."""
    try:
        return _form(gold, schema)
    except InputError as error:
        problem = f"the gold query {gold[:200]!r} does not parse against the schema of {schema.name}: {error.problem}."
        raise InputError(f"{problem} Correct the query, or leave its row out.") from None


@dataclass(frozen=True)
class _Relation:
    """A table or a query's result: its form, and the form of each column that has a name."""

    form: str
    columns: Mapping[str, str]


@dataclass(frozen=True)
class _Scope:
    """What names mean at one place in a query."""

    tables: Mapping[str, _Relation]
    sources: tuple[tuple[str, _Relation], ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    selected: tuple[str, ...] = ()
    outer: "_Scope | None" = None

    def find(self, table: str, column: str) -> str | None:
        for name, source in self.sources:
            if table in ("", name) and (column in source.columns or column == "*"):
                return source.columns.get(column, "*")
        if not table and column in self.aliases:
            return self.aliases[column]
        return self.outer.find(table, column) if self.outer else None


def _form(text: str, schema: Schema) -> str:
    tables = {name: _Relation(name, columns) for name, columns in schema.identities.items()}
    try:
        return _query(parse_query(text), _Scope(tables))[0].form
    except RecursionError:
        raise InputError("it is nested too deeply") from None


def _query(query: exp.Expr, outer: _Scope) -> tuple[_Relation, _Scope]:
    """A query's result, and the scope of its ORDER BY."""
    query = query.unnest()
    for named in getattr(query, "ctes", ()):
        result, inner = _query(named.this, outer)
        if names := [name.lower() for name in named.alias_column_names]:
            result = replace(result, columns=dict(zip(names, inner.selected, strict=False)))
        outer = replace(outer, tables={**outer.tables, named.alias.lower(): result})
    if isinstance(query, exp.SetOperation):
        (left, first), (right, last) = _query(query.this, outer), _query(query.expression, outer)
        body = _Relation(digest(query.key, query.args.get("distinct"), left.form, right.form), left.columns)
        scope = replace(first, sources=first.sources + last.sources, aliases={**last.aliases, **first.aliases})
    elif isinstance(query, exp.Select):
        body, scope = _select(query, outer)
    else:
        raise InputError(f"{query.key.upper()} stands where a query or a table should")
    order = [(_sort_key(key.this, scope), bool(key.args.get("desc"))) for key in _listed(query, "order")]
    limits = [bool(query.args.get(clause)) for clause in ("limit", "offset")]
    return replace(body, form=digest(body.form, order, limits)), scope


def _select(select: exp.Select, outer: _Scope) -> tuple[_Relation, _Scope]:
    joins = list(_joins(select))
    tables = [clause.this for clause in [select.args.get("from_"), *joins] if clause]
    scope = _Scope(outer.tables, tuple(_source(table, outer) for table in tables), outer=outer)
    selected = tuple(_expression(item, scope) for item in select.expressions)
    columns: dict[str, str] = {}
    aliases: dict[str, str] = {}
    for item, form in zip(select.expressions, selected, strict=True):
        if item.is_star:
            columns |= {name: found for _, source in scope.sources for name, found in source.columns.items()}
        elif isinstance(item, exp.Alias):
            aliases[item.alias.lower()] = form
        elif isinstance(item, exp.Column):
            columns[item.name.lower()] = form
    scope = replace(scope, aliases=aliases, selected=selected)
    for join in joins:
        _conditions(join.args.get("on"), scope)  # ON is not compared, but its names must exist
    conditions, connectives = _conditions(select.args.get("where"), scope)
    form = digest(
        sorted(selected),
        sorted(source.form for _, source in scope.sources),
        sorted(join.side for join in joins if join.side),
        sorted(conditions),
        sorted(set(connectives)),
        [_by_position(key, scope) for key in _listed(select, "group")],
        _conditions(select.args.get("having"), scope),
    )
    return _Relation(form, columns | aliases), scope


def _joins(node: exp.Expr) -> Iterator[exp.Join]:
    """sqlglot nests a join in the one before it where their ON clauses come late."""
    for join in node.args.get("joins") or ():
        yield join
        yield from _joins(join.this)


def _source(node: exp.Expr, outer: _Scope) -> tuple[str, _Relation]:
    if not isinstance(node, exp.Table):
        return node.alias.lower(), _query(node, outer)[0]
    if node.name.lower() not in outer.tables:
        raise InputError(f"there is no table {node.name!r}")
    return node.alias_or_name.lower(), outer.tables[node.name.lower()]


def _listed(query: exp.Expr, clause: str) -> list[exp.Expr]:
    return found.expressions if (found := query.args.get(clause)) else []


def _sort_key(key: exp.Expr, scope: _Scope) -> str:
    """In ORDER BY alone, an alias hides a column of the same name."""
    if isinstance(key, exp.Column) and not key.table and key.name.lower() in scope.aliases:
        return scope.aliases[key.name.lower()]
    return _by_position(key, scope)


def _by_position(key: exp.Expr, scope: _Scope) -> str:
    positions = {str(position): form for position, form in enumerate(scope.selected, 1)}
    if isinstance(key, exp.Literal) and not key.is_string and key.name in positions:
        return positions[key.name]
    return _expression(key, scope)


def _conditions(node: exp.Expr | None, scope: _Scope) -> tuple[list[str], list[str]]:
    """A clause's conditions and the connectives between them, from left to right."""
    if node is None:
        return [], []
    if isinstance(node, exp.Where | exp.Having | exp.Paren):
        return _conditions(node.this, scope)
    if isinstance(node, exp.And | exp.Or):
        (left, before), (right, after) = _conditions(node.this, scope), _conditions(node.expression, scope)
        return left + right, [*before, node.key, *after]
    return [_expression(node, scope)], []


def _expression(node: Any, scope: _Scope) -> str:
    if isinstance(node, list):
        forms = [_expression(member, scope) for member in node]
        return _VALUE if set(forms) == {_VALUE} else digest(forms)
    if not isinstance(node, exp.Expr):
        return str(node).lower()
    if isinstance(node, exp.Literal | exp.Boolean | exp.Placeholder):
        return _VALUE
    if isinstance(node, exp.Column | exp.Star):
        return _column(node, scope)
    if isinstance(node, exp.Alias | exp.Paren):
        return _expression(node.this, scope)
    if isinstance(node, exp.Distinct) and len(node.expressions) == 1:
        return _expression(node.expressions[0], scope)
    if isinstance(node, exp.Query):
        return _query(node, scope)[0].form
    parts = {name: _expression(part, scope) for name, part in sorted(node.args.items()) if part and name != "negate"}
    if isinstance(node, exp.Neg) and parts["this"] == _VALUE:
        return _VALUE
    form = digest(node.key, parts)
    # sqlglot writes `a NOT LIKE b` with a flag, and `NOT a LIKE b` with a node.
    return digest("not", {"this": form}) if node.args.get("negate") else form


def _column(node: exp.Column | exp.Star, scope: _Scope) -> str:
    if isinstance(node, exp.Star):
        return "*"
    if form := scope.find(node.table.lower(), node.name.lower()):
        return form
    # SQLite reads "text" as a string if no column has that name, and systems that predict no values write `value`.
    if not node.table and (node.this.args.get("quoted") or node.name.lower() == _VALUE):
        return _VALUE
    raise InputError(f"there is no column {'.'.join(filter(None, (node.table, node.name)))!r}")

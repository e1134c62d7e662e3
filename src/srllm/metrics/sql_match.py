"""Spider's exact set match (Yu et al. 2018). Two queries match if they reduce to the same form.

A form is a digest of what counts in a part of a query, so an alias that is used many times costs no more than one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from sqlglot import exp

from srllm.core.digest import digest
from srllm.core.errors import InputError
from srllm.metrics.sql_schema import Schema
from srllm.metrics.sql_syntax import parse_query

Verdict: TypeAlias = Literal["match", "mismatch", "unparsable"]
_VALUE = "value"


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

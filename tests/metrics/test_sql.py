import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from srllm.core.errors import InputError
from srllm.metrics.sql import Column, Schema, Table, exact_set_match, judge
from srllm.tasks.spider import read_schemas
from tests.support.sql import SHELTER

JOINED = "FROM person AS p JOIN pet AS q ON p.id = q.owner"
SAME = {
    "case and semicolon": ("SELECT name FROM person", "select NAME from `Person`; -- done"),
    "order of items": ("SELECT name, age FROM person", "SELECT age, name FROM person"),
    "aliases and order of tables": (f"SELECT p.age {JOINED}", "SELECT age FROM pet, person b"),
    "foreign key": (f"SELECT p.id {JOINED}", f"SELECT q.owner {JOINED}"),
    "chain of foreign keys": ("SELECT person.id FROM person, visit", "SELECT payer FROM person, visit"),
    "values": ("SELECT id FROM pet WHERE kind = 'cat' AND id > 2", 'SELECT id FROM pet WHERE id > -1 AND kind = "x"'),
    "placeholder": ("SELECT id FROM pet WHERE id >= 2 LIMIT 3", "SELECT id FROM pet WHERE id > = value LIMIT 1"),
    "list of values": ("SELECT id FROM pet WHERE id IN (1, 2)", "SELECT id FROM pet WHERE (id IN (3))"),
    "distinct": ("SELECT DISTINCT count(DISTINCT kind) FROM pet", "SELECT COUNT(kind) FROM pet"),
    "not": ("SELECT id FROM pet WHERE kind NOT LIKE 'a'", "SELECT id FROM pet WHERE NOT kind LIKE 'a'"),
    "ascending": ("SELECT id FROM pet ORDER BY id", "SELECT id FROM pet ORDER BY id ASC"),
    "item by alias and position": (
        "SELECT kind, count(*) FROM pet GROUP BY kind HAVING count(*) > 1 ORDER BY count(*)",
        "SELECT kind, count(*) AS id2 FROM pet GROUP BY 1 HAVING id2 > 1 ORDER BY id2",
    ),
    "alias hides column": ("SELECT max(age) FROM person ORDER BY 1", "SELECT max(age) age FROM person ORDER BY age"),
    "alias reused": (
        "SELECT t.name FROM person t UNION SELECT t.kind FROM pet t",
        "SELECT name FROM person UNION SELECT kind FROM pet",
    ),
    "correlated": (
        "SELECT id FROM person p WHERE EXISTS (SELECT * FROM pet WHERE id = p.age AND kind = 'a')",
        "SELECT id FROM person WHERE EXISTS (SELECT * FROM pet WHERE kind = 'b' AND id = age)",
    ),
    "with": (
        "SELECT max(age) FROM (SELECT age FROM person)",
        "WITH a(n) AS (SELECT age FROM person) SELECT max(n) FROM a",
    ),
    "star": ("SELECT age FROM (SELECT * FROM person)", "SELECT t.age FROM (SELECT p.* FROM person p) t"),
}
#: A query, with the gold text and the predicted text for its gap.
DIFFERENT = [
    ("SELECT count(*) FROM {}", "pet", "person"),
    ("SELECT {} FROM pet", "kind", "kind, kind"),
    ("SELECT {} FROM pet", "max(id)", "min(id)"),
    ("SELECT {} FROM pet", "id - owner", "owner - id"),
    (f"SELECT {{}} {JOINED}", "p.id", "q.id"),
    ("SELECT age FROM person {} pet", "JOIN", "LEFT JOIN"),
    ("SELECT id FROM pet WHERE id {} 1", ">", ">="),
    ("SELECT id FROM pet WHERE id = {}", "owner", "1"),
    ("SELECT id FROM pet WHERE id = 1 {} owner = 2", "AND", "OR"),
    ("SELECT id FROM pet WHERE kind {} 'a'", "LIKE", "NOT LIKE"),
    ("SELECT id FROM pet WHERE kind IS {}", "NULL", "NOT NULL"),
    ("SELECT id FROM person WHERE id {} (SELECT owner FROM pet)", "IN", "NOT IN"),
    ("SELECT id FROM person WHERE age > (SELECT {}(age) FROM person)", "avg", "min"),
    ("SELECT count(*) FROM pet GROUP BY {}", "kind", "owner"),
    ("SELECT kind FROM pet GROUP BY kind {}", "HAVING count(*) > 1", ""),
    ("SELECT id FROM pet ORDER BY {}", "id", "id DESC"),
    ("SELECT id FROM pet ORDER BY {}", "id, kind", "kind, id"),
    ("SELECT id FROM pet {}", "LIMIT 1", ""),
    ("SELECT id FROM pet LIMIT 1 {}", "", "OFFSET 1"),
    ("SELECT id FROM person {} SELECT owner FROM pet", "INTERSECT", "EXCEPT"),
    ("SELECT id FROM person {} SELECT owner FROM pet", "UNION", "UNION ALL"),
    ("SELECT id FROM person UNION SELECT owner FROM pet {}", "ORDER BY id", ""),
]
UNPARSABLE = [
    "",
    "I do not know.",
    "SELECT FROM pet",
    "SELECT id, FROM pet",
    "SELECT id FROM pet WHERE",
    "SELECT id FROM pet WHERE kind = 'ca",
    "SELECT id FROM pet GROUP BY id WHERE id = 1",
    "SELECT id FROM pets",
    "SELECT age FROM pet",
    "SELECT x.id FROM pet",
    "SELECT kind FROM pet JOIN person ON pet.master = person.id",
    "SELECT id FROM pet; SELECT id FROM pet",
    "DROP TABLE pet",
    "WITH a AS (SELECT 1) DELETE FROM pet",
    "SELECT id FROM pet\0",
    "SELECT '\ud800' FROM pet",
    "SELECT " + "(" * 2000 + "id" + ")" * 2000 + " FROM pet",
    "SELECT id" + "+1" * 4000 + " FROM pet",
    "SELECT id FROM pet" + " " * 20_000,
]


@pytest.mark.parametrize("pair", SAME.values(), ids=SAME)
def test_what_does_not_count(pair):
    assert exact_set_match(*pair, SHELTER) and exact_set_match(*reversed(pair), SHELTER)


@pytest.mark.parametrize(("query", "gold", "predicted"), DIFFERENT)
def test_what_counts(query, gold, predicted):
    assert judge(query.format(predicted), query.format(gold), SHELTER) == "mismatch"


@pytest.mark.parametrize("text", UNPARSABLE, ids=lambda text: ascii(text[:40]))
def test_what_does_not_parse_is_wrong_in_a_prediction_and_an_error_in_gold(text):
    assert judge(text, "SELECT id FROM pet", SHELTER) == "unparsable"
    with pytest.raises(InputError, match=r"gold query .* schema of shelter"):
        judge("SELECT id FROM pet", text, SHELTER)


@pytest.mark.parametrize(
    "runaway",
    [
        "SELECT kind FROM pet" + " JOIN person" * 60,
        "SELECT " + "struct(" * 25 + "id" + ")" * 25 + " FROM pet",
        "WITH t0 AS (SELECT id FROM pet)"
        + "".join(f", t{n + 1} AS (SELECT id + id AS id FROM t{n}, t{n} b)" for n in range(60))
        + " SELECT id FROM t60",
    ],
    ids=["joins", "calls", "names"],
)
def test_a_query_that_could_take_exponential_time_is_judged(runaway):
    assert not exact_set_match(runaway, "SELECT id FROM pet", SHELTER)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.data())
def test_a_garbled_query_never_raises(data):
    queries = [query.split() for pair in SAME.values() for query in pair]
    words = list(data.draw(st.sampled_from(queries)))
    start = data.draw(st.integers(1, len(words)))
    words[start : start + 1] = data.draw(
        st.lists(st.sampled_from(list(itertools.chain(*queries))) | st.text(max_size=3), max_size=3)
    )
    assert judge(" ".join(words), "SELECT day FROM visit", SHELTER) in ("mismatch", "unparsable")


def test_the_makers_example_differs_only_where_the_guide_says(shared):
    folder = shared / "data/spider"
    schemas = read_schemas(folder / "tables.json")
    files = ("pred_example.txt", "gold_example.txt", "expected_exact_match.txt")
    lines = zip(*((folder / name).read_text("utf-8").splitlines() for name in files), strict=True)
    other_table, rest = 0, []
    for number, (prediction, line, expected) in enumerate(lines, 1):
        gold, name = line.rsplit("\t", 1)
        if exact_set_match(prediction, gold, schemas[name]) != (expected == "1"):
            (items, source), (gold_items, gold_source) = (q.lower().split(" from ", 1) for q in (prediction, gold))
            if items == gold_items and "*" in items and source.split()[0] != gold_source.split()[0].rstrip(";"):
                other_table += 1
            else:
                rest.append(number)
    assert (other_table, rest) == (29, [63, 560, 561])


def test_every_gold_query_matches_itself(shared):
    folder = shared / "data/spider"
    schemas = read_schemas(folder / "tables.json")
    golds = {(row["query"], row["db_id"]) for row in json.loads((folder / "dev.json").read_text("utf-8"))}
    golds |= {tuple(line.rsplit("\t", 1)) for line in (folder / "gold_example.txt").read_text("utf-8").splitlines()}
    assert len(golds) > 500
    assert [query for query, name in golds if not exact_set_match(query.lower(), query, schemas[name])] == []


def test_case_aliases_order_and_values_are_ignored():
    schema = Schema("shelter", (Table("pet", (Column("name"), Column("age", "number"))),))
    assert (
        judge("select p.age, p.name from Pet p where age > 10", "SELECT name, age FROM pet WHERE age > 3", schema)
        == "match"
    )

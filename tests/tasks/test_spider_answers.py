import json

import pytest

from srllm.tasks.spider import query_in

QUERIES = [
    "SELECT name FROM person",
    "select p.name from person as p where p.name = 'a; b. `c`' or name = \"O'Hara; Jo\"",
    "SELECT kind,\n  count(*)\nFROM `pet` -- pets; it's all\nWHERE id IN (\nSELECT id FROM pet\n)\n\nGROUP BY\nkind",
    "SELECT name\nFrom person\nWhere name like 'from the%'\nOrder by age",
    "WITH old AS (SELECT * FROM person)\nSELECT name FROM old\nUNION\nSELECT kind FROM pet",
]
REPLIES = [
    "{}",
    "{};",
    "{}.",
    "Answer: {}",
    "**Answer:** {}; that is all.",
    "The query is {}. It lists them.",
    "```sql\n{};\n```",
    "```\n{}",
    "```sql\n-- Select the rows\n{}\n```\nHere `SELECT name` picks the column.",
    "We need to select the names from the table. Let's start with a join:\n\n{}\n\nThis query lists them.",
    "{}\nExplanation\n- SELECT picks the columns FROM the table",
    "{}\n\nWhere needed, add a filter.",
    "<think>Maybe SELECT id FROM pet;</think>{}",
    "First try:\n```sql\nSELECT age FROM pet\n```\nThat is wrong. Instead:\n```sql\n{}\n```",
    "```sql\nSELECT age FROM pet\n```\nNo.\nFinal answer: {}",
    "```sql\n{}\n```\nOutput:\n```\nname\nAda\n```\nAnswer: Ada",
    "<answer>{}</answer>",
]


@pytest.mark.parametrize("reply", REPLIES)
def test_the_query_is_found(reply):
    assert [query_in(reply.format(query)) for query in QUERIES] == QUERIES


@pytest.mark.parametrize("reply", ["Use `{}` for that.", 'Use "{}" for that.', "**{}**", "```sql {}```"])
def test_a_query_within_a_line(reply):
    assert query_in(reply.format(QUERIES[0])) == QUERIES[0]


def test_a_subquery_that_is_explained_afterwards_is_not_the_answer():
    query = "SELECT name FROM person WHERE id IN (SELECT owner FROM pet)"
    assert query_in(f"```sql\n{query}\n```\nThe inner part\n```sql\nSELECT owner FROM pet\n```\nfinds owners.") == query


@pytest.mark.parametrize("query", ["SELECT name FROM person\nWHERE age >", "SELECT name\nFROM", "select name from"])
def test_a_broken_query_is_not_mended_by_cutting_it(query):
    assert query_in(f"Answer: {query}") == query


@pytest.mark.parametrize(
    "reply",
    ["", "There are 4.", "Select the names from the table.", "<think>SELECT id FROM pet", "```\n```" * 9999],
    ids=lambda reply: reply[:20],
)
def test_a_reply_without_a_query(reply):
    assert query_in(reply) is None


def test_every_gold_query_is_found_whole(shared):
    rows = json.loads((shared / "data/spider/dev.json").read_text("utf-8"))
    for query in {row["query"] for row in rows}:
        assert query_in(f"We select from it:\n{query}\n\nThis answers it.") == query.strip().rstrip("; ")

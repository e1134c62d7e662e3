import json

import pytest

from srllm.core.errors import InputError
from srllm.tasks.spider import read_schemas, schema_from_json, schema_text, schema_to_json
from tests.support.sql import SHELTER

ENTRY = schema_to_json(SHELTER)


def saved(folder, entries, encoding="utf-8"):
    path = folder / "tables.json"
    path.write_text(json.dumps(entries, indent=1), encoding)
    return path


def test_the_prompt_text_has_types_and_keys():
    assert schema_text(SHELTER).splitlines() == [
        "Person(id number primary key, name text, age number)",
        "pet(id number primary key, kind text, owner number references Person.id)",
        'visit(payer number references pet.owner, day time, "fee ($)" text, primary key (payer, day))',
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_schema_comes_back_from_its_file(tmp_path, encoding):
    assert read_schemas(saved(tmp_path, [ENTRY, ENTRY], encoding)) == {"shelter": SHELTER}


def test_a_composite_key_may_be_a_list():
    assert schema_from_json(ENTRY | {"primary_keys": [1, 4, [7, 8]]}) == SHELTER


@pytest.mark.parametrize(
    ("entries", "problem"),
    [
        ([], "holds no schema"),
        ([{"db_id": "a", "query": "SELECT 1"}], "entry 1: table_names_original: field required"),
        ([ENTRY, ENTRY | {"foreign_keys": [[1, 99]]}], "entry 2: shelter has a key on column 99"),
        ([ENTRY | {"primary_keys": [0]}], "key on column 0"),
        ([ENTRY | {"foreign_keys": [[1, -1]]}], "foreign_keys.0.1"),
        ([ENTRY | {"column_types": []}], "10 columns but 0 types"),
        ([ENTRY | {"table_names_original": ["a"]}], "in table 1, which it lacks"),
        ([ENTRY, ENTRY | {"foreign_keys": []}], "second, different schema of shelter"),
    ],
)
def test_a_wrong_file_is_explained(tmp_path, entries, problem):
    with pytest.raises(InputError, match=f"tables.json: .*{problem}"):
        read_schemas(saved(tmp_path, entries))


def test_the_makers_schemas_survive_json(shared):
    schemas = read_schemas(shared / "data/spider/tables.json").values()
    assert len(schemas) == 166
    for schema in schemas:
        assert schema_from_json(json.loads(json.dumps(schema_to_json(schema)))) == schema
        assert "sqlite_sequence" not in schema_text(schema)

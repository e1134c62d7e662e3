import json

import pyarrow
import pyarrow.parquet
import pytest

from srllm import InputError
from srllm.core.tables import read_table

ROWS = [{"text": 'so, "good"', "label": "NA"}, {"text": "007", "label": "null"}]


def read(tmp_path, text):
    (tmp_path / "table").write_text(text)
    return [row.values for row in read_table(tmp_path / "table", ["text", "label"])]


@pytest.mark.parametrize(
    "text",
    [
        'text,label\n"so, ""good""",NA\n007,null',
        'Text; LABEL;\n"so, ""good"""; NA;\n;;\n\n007; null;\n',
        'My reviews, May\n\nsep=,\n"text","label"\n"so, ""good""",NA\n007,null\n',
        'text\tlabel\n"so, ""good"""\tNA\n007\tnull\n',
        'text\tlabel\nso, "good"\tNA\n007\tnull\n',
        "\n".join(map(json.dumps, ROWS)),
        json.dumps(ROWS, indent=2),
    ],
)
def test_every_layout_gives_the_same_rows(tmp_path, text):
    assert read(tmp_path, text) == ROWS


def test_parquet_is_recognised_by_its_content(tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "table")
    assert [row.values for row in read_table(tmp_path / "table")] == ROWS


def test_an_opening_quote_in_a_corpus_tsv_swallows_no_rows(tmp_path):
    rows = read(tmp_path, 'text\tlabel\n" Hi , he said\t1\nmiddle\t0\nbye " , he said\t1\n')
    assert [row["text"] for row in rows] == ['" Hi , he said', "middle", 'bye " , he said']


def test_the_gold_label_of_glue_s_snli_is_its_last_cell(tmp_path):
    rows = read(
        tmp_path, "text\tlabel1\tgold_label\na\tneutral\tneutral\nb\tneutral\tentailment\tneutral\tentailment\n"
    )
    assert [row["gold_label"] for row in rows] == ["neutral", "entailment"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('text,label\n"two\nlines",1\nso, good,1\n', "table:4: has 3 cells"),
        ('text,label\n"open,1\nnext,0\n', "table:2: has a quote"),
        ("text,Text\n1,2\n", "table:1: two columns"),
        ('{"text": 1}\n\n{"text": \n', "table:3: is not valid JSON"),
        ('{"text": 1}\n[1]\n', "table:2: expected an object"),
        ("\n", "is empty"),
    ],
)
def test_a_broken_table_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)

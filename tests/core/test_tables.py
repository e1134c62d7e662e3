import bz2
import gzip
import io
import json
import lzma
import zipfile

import pandas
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


def test_two_stray_quotes_in_a_tsv_swallow_no_rows(tmp_path):
    rows = read(tmp_path, 'text\tlabel\n" the lid broke .\t0\ngreat food\t1\nall fine . "\t1\nnice\t1\n')
    assert [row["text"] for row in rows] == ['" the lid broke .', "great food", 'all fine . "', "nice"]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('text,label\nBad,neg\n"Never again,neg\nGreat,pos\nA screen of 15",neg\n', "table:3: a quote here makes one"),
        ("label,text,note\nneg,Bad,\npos,Just 1,000,\n", "table:3: has more cells than the header"),
        ('text,label\n"Dear Ada, hello\nBye",pos\n', None),
        ('text,label\n"Well, so",pos,\nBad,neg,\n', None),
    ],
)
def test_a_quote_or_a_comma_that_may_be_text_is_named_by_its_line(tmp_path, monkeypatch, text, warning):
    monkeypatch.setattr("srllm.core.tables.warn", lambda message, once: warnings.append(message))
    warnings = []
    read(tmp_path, text)
    assert [warning in message for message in warnings] == [True] * bool(warning)


def test_a_comma_that_pushes_a_text_into_an_empty_column_is_refused(tmp_path):
    with pytest.raises(InputError, match="table:2: has 4 cells, but the header has 3"):
        read(tmp_path, "label,text,note\npos,Cheap, and good,\nneg,Bad,\n")


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
def test_pandas_json_in_each_orientation(tmp_path, orient, indent):
    found = read(tmp_path, pandas.DataFrame(ROWS).to_json(orient=orient, indent=indent))
    assert [{name: row[name] for name in ("text", "label")} for row in found] == ROWS


def test_rows_under_a_key_are_found_and_a_lone_row_stays_one(tmp_path):
    assert read(tmp_path, json.dumps({"version": 2, "examples": ROWS})) == ROWS
    assert read(tmp_path, json.dumps({"r7": ROWS[0]})) == [{"index": "r7", **ROWS[0]}]
    for lone in ({"text": "a", "spans": ROWS}, {"text": {"en": "a", "de": "b"}}):
        assert read(tmp_path, json.dumps(lone)) == [lone]


def zipped(content, *others):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in ("rows.csv", *others):
            archive.writestr(name, content)
    return stream.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zipped, lambda data: pyarrow.compress(data, "zstd", True)]


@pytest.mark.parametrize("pack", PACKERS)
def test_a_compressed_table_is_read_whole_or_refused(tmp_path, pack):
    file = tmp_path / "table"
    file.write_bytes(packed := pack(pandas.DataFrame(ROWS * 50).to_csv(index=False).encode("utf-16")))
    assert [row.values for row in read_table(file)] == ROWS * 50
    file.write_bytes(packed[:-12])
    with pytest.raises(InputError, match="cannot be unpacked"):
        list(read_table(file))


def test_an_archive_of_several_files_is_refused(tmp_path):
    (tmp_path / "table").write_bytes(zipped(b"text\na\n", "more.csv"))
    with pytest.raises(InputError, match="zip archive of 2 files"):
        read_table(tmp_path / "table")


def test_a_workbook_gives_its_first_sheet_by_its_own_row_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr("srllm.core.reading.warn", lambda message, once: warnings.append(message))
    warnings, rows = [], [*ROWS, {"text": "two\nlines", "label": 1}]
    with pandas.ExcelWriter(file := tmp_path / "table.xlsx") as book:
        pandas.DataFrame(rows).to_excel(book, sheet_name="Reviews", index=False, startrow=2)
        pandas.DataFrame(ROWS).to_excel(book, sheet_name="Notes")
    found = list(read_table(file, ["text"]))
    assert [row.values for row in found] == [*ROWS, {"text": "two\nlines", "label": "1"}]
    assert found[0].line == 4 and "has 2 sheets; reading only 'Reviews'" in warnings[0]

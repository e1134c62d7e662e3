"""Every reader gives the clean file's result, however the file was saved, or else names the cause."""

import re

import pyarrow
import pyarrow.parquet
import pytest

from srllm import InputError
from srllm.core.tables import read_table
from srllm.jobs.simplify.builder import read_corpus
from srllm.structures.camr.reader import HEADER
from srllm.structures.pairing import items_with_sentences
from tests.support.readers import KEPT, LINES, OWL, READERS, TUPLES

SAVINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "GB18030": lambda text: text.encode("gb18030"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "all at once": lambda text: text.rstrip("\n").replace("\n", "\r\n").encode("utf-16"),
}
each_reader = pytest.mark.parametrize("reader", READERS.values(), ids=READERS)


@pytest.fixture
def read(tmp_path):
    def result(reader, text, save=str.encode):
        for name, content in {**reader.partners, reader.file: text}.items():
            (tmp_path / name).write_bytes(save(content))
        try:
            return reader.read(tmp_path / reader.file)
        except InputError as error:
            return error

    return result


@each_reader
def test_a_file_gives_the_same_result_however_it_is_saved(read, reader):
    clean = read(reader, reader.clean)
    assert not isinstance(clean, InputError)
    assert [text for text in KEPT if text not in repr(clean)] == []
    results = {name: read(reader, reader.clean, save) for name, save in SAVINGS.items()}
    results |= {name: read(reader, text) for name, text in reader.layouts.items()}
    assert {name: result for name, result in results.items() if result != clean} == {}


@pytest.mark.parametrize("name", [name for name, reader in READERS.items() if reader.file == "rows"])
def test_parquet_gives_what_csv_gives(read, tmp_path, name):
    reader = READERS[name]
    clean, path = read(reader, reader.clean), tmp_path / reader.file
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row.values for row in read_table(path)]), path)
    assert reader.read(path) == clean


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("parallel files", LINES.replace("NA", "\nNA"), r"a\.en:6: .* Line 3 is empty in one file only"),
        ("CoNLL", "Zoë,B-PER\nNA,O\n", "a.txt:1: .* Put a space or a tab"),
        ("recipe", "data:\n\tbuilder: camr\n", "a.yaml:2: .* Indent with spaces"),
        ("recipe", "data:\xa0camr\nseed: 1\n", "no-break space"),
        ("recipe", "```yaml\nseed: 1\n```\n", "Delete the code fence"),
        ("tokenised lines with ids", "7\t小猫 睡\tchecked\n", "may start another column"),
        ("tuples", (HEADER.upper() + TUPLES).replace("\t", ";"), "with tabs"),
        ("tuples", re.sub(r"(?m)(?<=.)$", "\tremark", HEADER + TUPLES), "the ten columns"),
        ("tuples", re.sub(r"(?m)\t[^\t\n]*$", "", HEADER + TUPLES), "the ten columns"),
        ("table", 'Here are your rows:\n```json\n[\n{"id": 1}\n]\n```\n', "is not JSON, which starts on line 3"),
        ("table", '```json\n{"text": "a"}\n{"text": "b",}\n```\n', "rows:3: is not valid JSON"),
        ("table to parse", "{'text': 'Owls hunt.'}\n", "double quotes"),
        ("table to score", '[\n"Owls hunt.",\n"Wrens sing."\n]\n', "expected an object with named fields"),
        ("tokenised lines with ids", "My sentences\n7\t小猫\n", "has an id, though the first line has none"),
        ("max_len", "7\tmany\n8\t3\n", "max_len.txt:1: .* is not a length"),
        ("numbered document", "My story\nsentence#1 它\nCAMR#1 (x1 / 它)\n", "stands before the first sentence"),
        ("chains", "My chains\np1_r1_entity:\n", "start its line with #"),
        ("split pairs", "Owls hunt.\tYes.\nWrens sing.,No.\n", "a.tsv:2: should be a sentence, a tab"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(read, name, text, cause):
    with pytest.raises(InputError, match=cause):
        raise read(READERS[name], text)


def test_a_blank_line_among_rows_that_pair_by_position_is_named(tmp_path):
    (whole := tmp_path / "whole").write_text("小猫 睡\n小狗 叫\n", encoding="utf-8")
    (gapped := tmp_path / "gapped").write_text("小猫 睡\n\n小狗 叫\n", encoding="utf-8")
    (graphs := tmp_path / "graphs").write_text(f"{OWL}\n{OWL}\n", encoding="utf-8")
    for attempt in (
        lambda: read_corpus(str(whole), [gapped], {}, repeats=False),
        lambda: read_corpus(str(gapped), [], {"system": str(whole)}, repeats=False),
        lambda: list(items_with_sentences(graphs, gapped)),
    ):
        with pytest.raises(InputError, match=r"Line 2 of \S*gapped is empty, and counts"):
            attempt()


@pytest.mark.parametrize("name", ["lines to parse", "lines to score"])
@pytest.mark.parametrize(
    "text",
    ["Owls hunt.\nmaps, text, sound\nand so, on\n", "text\nOwls hunt.\n", "[1] Owls hunt.\n", "# 1 hit\n{sic}\n"],
)
def test_prose_is_not_taken_for_a_table(read, name, text):
    assert read(READERS[name], text) == [(None, line) for line in text.splitlines()]


def test_a_cell_that_pandas_left_empty_is_empty(read):
    assert read(READERS["table to score"], '{"id": NaN, "text": NaN}\n') == [(None, "")]

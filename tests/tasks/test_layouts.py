"""Other forms of the makers' files, and what is said of broken ones."""

import pytest

from srllm import InputError
from srllm.tasks.config import TaskConfig
from srllm.tasks.loading import TaskReader, open_sources
from tests.support.corpora import from_files


@pytest.fixture
def read(tmp_path):
    def rows(name, files, **keys):
        for file, text in files.items():
            (tmp_path / file).write_text(text, encoding="utf-8")
        task = {"name": name, "files": {"test": str(tmp_path / next(iter(files)))}, **keys}
        reader = TaskReader(TaskConfig.model_validate(task))
        return [(one.cells[reader.inputs[0]], one.answer) for one in reader.examples("test")]

    return rows


@pytest.mark.parametrize(
    ("files", "keys"),
    [
        ({"a.tsv": "Tea & jam\tTee\n"}, {}),
        ({"a.tsv": '"Tea & jam"\t"Tee"\t\n'}, {}),
        ({"a.csv": "en,de\nTea & jam,Tee\n"}, {}),
        ({"a.en.txt": "Tea & jam\n\n", "a.de.txt": "Tee"}, {}),
        ({"a.tsv": "7\tTee\tTea & jam\n"}, {"columns": {3: "english", 2: "german"}}),
        (
            {
                "a-src.en.sgm": '<srcset>\n<p>\n<seg id="1">Tea &amp; jam</seg>\n</p>\n</srcset>\n',
                "a-ref.de.sgm": '<refset>\n<seg id="1">Tee</seg>\n</refset>\n',
            },
            {},
        ),
    ],
)
def test_forms_of_parallel_text(read, files, keys):
    assert read("wmt16", files, **keys) == [("Tea & jam", "Tee")]


@pytest.mark.parametrize("text", ['2.0;"Cup; final";Won\n', "Class Index,Title,Description\n2,Cup; final,Won,\n"])
def test_ag_news_as_a_spreadsheet_saves_it(read, text):
    assert read("ag_news", {"a.csv": text}) == [("Cup; final Won", "Sports")]


def test_a_user_s_own_languages_and_entity_types(read):
    own = {"instruction": "Do it.", "inputs": "fr", "label": "it", "metric": "bleu", "layout": "parallel"}
    assert read("mine", {"a.fr": "Thé\n", "a.it": "Tè\n"}, **own) == [("Thé", "Tè")]
    own |= {"inputs": "tokens", "label": "ner_tags", "metric": "entity_f1", "layout": "conll"}
    found = read("mine", {"a": "{\tO\nSub2\tB-gene\n\t\n[\tO\n"}, **own)
    assert found == [("{ Sub2", "gene: Sub2"), ("[", "none")]


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("wmt16", {"a.en": "One\nTwo\n", "a.de": "Eins\n"}, "a.en:2: has no partner in a.de"),
        ("wmt16", {"a.en": "One\n"}, "a.de: no such file"),
        ("wmt16", {"a.de": "Eins\n", "a.en": "One\n"}, "a.de:1: .* Name the file that ends in .en"),
        ("wmt16", {"a.tsv": "One\tEins\nTwo\tZwei\tDrei\n"}, "a.tsv:2: has 3 cells"),
        ("wic", {"a.data.txt": "w\tN\t0-0\ta\tb\n"}, "has no labels beside it"),
        ("wic", {"a.data.txt": "w\tN\t0-0\ta\tb\n", "a.gold.txt": "T\nF\n"}, "a.gold.txt:2: has no partner"),
        ("wic", {"a.data.txt": "w\ta\tb\n", "a.gold.txt": "T\n"}, "a.data.txt:1: should hold a word"),
        ("ag_news", {"a.csv": '"1","a","b"\n"0","a","b"\n'}, "a.csv:2: should hold a class from 1 to 4"),
        ("ag_news", {"a.csv": '"1","a","b\n'}, "a.csv:1: has a quote that is not closed"),
        ("conll2003", {"a": "Ada B-PER\nslept\n"}, "a:2: has 1 column"),
        ("conll2003", {"a": "Rain O\n\nAda PER\n"}, "a:3: the tag 'PER' is neither"),
        ("conll2003", {"a": "Ada B-DOG\n"}, "a:1: unknown label 'DOG'"),
        ("conll2003", {"a": '{"tokens": ["a", "b"], "ner_tags": [0]}'}, "a:1: has 2 tokens but 1 tags"),
        ("conll2003", {"a": '{"tokens": ["a"], "ner_tags": [9]}'}, "a:1: the tag 9 has no name"),
        ("multirc", {"a": '{"passage": {"text": "a"}}'}, "a:1: is not a record .* no 'questions'"),
        ("record", {"a": '{"passage": "a", "qas": []}'}, "a:1: is not a record of the layout record"),
        ("conll2003", {"a": "\n"}, "is empty"),
    ],
)
def test_a_broken_file_is_named_with_its_line(read, name, files, message):
    with pytest.raises(InputError, match=message):
        read(name, files)


@pytest.mark.parametrize(("name", "partner"), [("wic", "rows.gold.txt"), ("wmt16", "rows.de")])
def test_a_change_to_the_second_file_is_noticed(tmp_path, name, partner):
    (source,) = open_sources(TaskConfig.model_validate(from_files(name, tmp_path)))["test"]
    before = source.fingerprint()
    (tmp_path / partner).write_text("T\nT\n")
    assert source.fingerprint() != before


def test_a_parallel_task_may_call_its_label_translation(read):
    keys = {"instruction": "Translate.", "inputs": "text", "label": "translation", "metric": "bleu"}
    assert read("mine", {"a.tsv": "Tea\tTee\n"}, layout="parallel", **keys) == [("Tea", "Tee")]

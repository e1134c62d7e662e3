import functools
import json
import textwrap
from collections import Counter

import pytest

from srllm.jobs.simplify import mining
from srllm.parsing import spacy_parser

pytest.importorskip("en_core_web_sm")

RICH = "In March 1921, Mr. John Smith sailed from London to New York, where he met Mary Jones and joined IBM."
RICHER = "Mary Jones visited France, Germany, Italy, Spain and Japan in 1930, and then she went home to Canada."
POOR = "The old dog slept under the table for most of the meal, and nobody in the room had the heart to wake it."
LIMITS = ("--min-words", 15, "--min-entities", 4)


@pytest.fixture(scope="module", autouse=True)
def one_pipeline():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spacy_parser, "_load", functools.cache(spacy_parser._load))
        yield


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.txt"
    paragraphs = [f"It rained in Paris. {RICH} {POOR}", RICHER, RICH]
    path.write_text("\n\n".join(f"Chapter One\n{textwrap.fill(text, 70)}" for text in paragraphs))
    return path


def test_long_sentences_with_many_entities_come_out_whole_and_once(cli, corpus):
    outcome = cli("mine", corpus, *LIMITS)
    assert outcome.out.splitlines() == [RICH, RICHER]
    assert "Passages: 6. Sentences kept: 2. Long sentences with too few entities: 1. Repeated: 1." in outcome.err


def test_top_keeps_the_richest_and_json_says_where_it_is(cli, corpus):
    outcome = cli("mine", corpus, *LIMITS, "--top", 1, "--json")
    found = json.loads(outcome.out)
    assert (found["text"], found["words"], found["file"]) == (RICHER, 18, str(corpus))
    assert corpus.read_text().splitlines()[found["line"] - 1].startswith("Mary Jones visited")
    assert {"France", "1930", "Canada"} <= set(found["entities"])
    assert "1 of 2" in outcome.err


@pytest.mark.parametrize(("column", "flags"), [("text", ()), ("story", ("--column", "story"))])
def test_a_table_s_column_is_read(cli, tmp_path, column, flags):
    (table := tmp_path / "rows.csv").write_text(f'title,{column}\n"{RICHER}","Heading\n{RICH}"\n')
    assert cli("mine", table, *LIMITS, *flags).out.splitlines() == [RICH]


def test_a_text_on_one_line_is_cut_between_sentences_and_an_endless_one_is_counted(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(mining, "_LONGEST_PIECE", 150)
    (path := tmp_path / "line.txt").write_text(f"{POOR} {RICH} And {'on and ' * 40}on. {RICHER}")
    outcome = cli("mine", path, *LIMITS)
    assert outcome.out.splitlines() == [RICH, RICHER]
    assert "Stretches in which no sentence ends: 1." in outcome.err


def test_a_sentence_comes_out_before_the_corpus_has_been_read(tmp_path):
    (path := tmp_path / "long.txt").write_text(f"{RICH}\n" * 1000)
    counts = Counter()
    assert next(mining.mine_sentences([path], None, mining.Thresholds(15, 4), counts, lambda _: None)).text == RICH
    assert counts["passages"] < 100


def test_finding_nothing_says_what_to_change(cli, corpus):
    outcome = cli("mine", corpus, "--min-words", 99)
    assert (outcome.status, outcome.out) == (0, "")
    assert "Lower --min-words" in outcome.err


def test_bad_input_writes_nothing(cli, corpus, tmp_path):
    (empty := tmp_path / "empty.txt").write_text("\n")
    for files, message in (([corpus, tmp_path / "gone.txt"], "gone.txt: no such file"), ([empty], "holds no text")):
        outcome = cli("mine", *files, *LIMITS, "-o", tmp_path / "out.txt")
        assert outcome.status == 2 and message in outcome.err
        assert not (tmp_path / "out.txt").exists()

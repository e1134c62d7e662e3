import json

import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

import srllm
from srllm.metrics.readability import reading_counts

SOURCES = ["The owl, which hunts mice, sleeps by day.", "Ann sings and Bo hums a tune."]
OURS = ["The owl sleeps by day. It hunts mice.", "Ann sings and Bo hums."]
FIRST = ["The owl sleeps by day. The owl hunts mice.", "Ann sings. Bo hums a tune."]
SECOND = ["The owl hunts mice. It sleeps by day.", "Ann sings. Bo hums."]
BOTH = list(zip(FIRST, SECOND, strict=True))


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in {"sources": SOURCES, "ours": OURS, "first": FIRST, "second": SECOND, "gap": ["", "x"]}.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")


def test_sari_equals_easse_s_on_asset(shared):
    """The values are those of EASSE's corpus_sari, with its defaults."""
    sources, *references = (
        (shared / f"data/asset/asset.test.{name}").read_text("utf-8").splitlines()
        for name in ("orig", *(f"simp.{number}" for number in range(10)))
    )
    copy = srllm.score("sari", sources, list(zip(*references, strict=True)), sources=sources)
    human = srllm.score("sari", references[0], list(zip(*references[1:], strict=True)), sources=sources)
    assert copy["sari"] == pytest.approx(0.2073382634687167)
    assert [human[key] for key in ("add", "keep", "delete")] == pytest.approx([0.0980928031, 0.58776268, 0.65182585])


def test_sari_by_hand():
    """Among single words, d is rightly added, b is wrongly kept, and c is rightly deleted."""
    result = srllm.score("sari", ["a b d"], ["A d"], sources=["a b c"])
    expected = {"add": 1 / 4, "keep": (2 / 3) / 4, "delete": (2 / 3 + 2 / 3 + 1) / 4}
    assert {key: result[key] for key in expected} == pytest.approx(expected)


def test_the_overlap_metrics_equal_their_libraries():
    assert 100 * srllm.score("bleu", OURS, BOTH)["bleu"] == pytest.approx(
        sacrebleu.corpus_bleu(OURS, [FIRST, SECOND]).score
    )
    assert 100 * srllm.score("chrf", OURS, BOTH)["chrf"] == pytest.approx(
        sacrebleu.corpus_chrf(OURS, [FIRST, SECOND]).score
    )
    theirs = [RougeScorer(["rougeL"]).score(*pair)["rougeL"].fmeasure for pair in zip(FIRST, OURS, strict=True)]
    result = srllm.score("rouge", OURS, FIRST, per_item=True)
    assert [item["rougeL"] for item in result["items"]] == pytest.approx(theirs)
    assert result["rougeL"] == pytest.approx(sum(theirs) / 2)


@pytest.mark.parametrize(
    "text", ["Dr. Rees isn't happy. It cost 3.5 dollars.", "dr. rees is n't happy . it cost 3.5 dollars ."]
)
def test_fkgl_counts_words_however_they_are_written(text):
    assert reading_counts(text)[:2] == [2, 8]


def test_fkgl_by_hand():
    grade = 0.39 * 4 / 1 + 11.8 * 10 / 4 - 15.59
    assert srllm.score("fkgl", ["The animal was unnecessary."])["fkgl"] == pytest.approx(grade)


def test_files_and_lists_give_the_same(cli, files):
    outcome = cli(
        *[
            "score",
            "sari",
            "ours",
            "first",
            "second",
            "--sources",
            "sources",
            "--against",
            "sources",
            "--interval",
            "--json",
        ]
    )
    result = srllm.score("sari", OURS, BOTH, sources=SOURCES, against=SOURCES, interval=True)
    assert json.loads(outcome.out) == dict(result) and "nrefs:2" in result["signature"]
    assert result["against"]["difference"] == pytest.approx(result["sari"] - result["against"]["sari"])
    assert json.loads(cli("score", "fkgl", "ours", "--json").out) == dict(srllm.score("fkgl", OURS))


def test_an_empty_prediction_is_counted_and_an_empty_reference_is_none():
    result = srllm.score("bleu", [None, OURS[1]], [[FIRST[0], ""], BOTH[1]])
    assert (result["empty"], result["problems"][0]["id"]) == (1, "1") and "nrefs:var" in result["signature"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sari ours first", "Give them as --sources"),
        ("bleu ours", "needs references"),
        ("fkgl ours first", "takes no references"),
        ("bleu ours gap", "item 1 has no reference"),
    ],
)
def test_a_missing_input_is_named(cli, files, command, message):
    outcome = cli("score", *command.split())
    assert outcome.status == 2 and message in outcome.err


def test_references_by_set_and_not_by_item_are_refused():
    with pytest.raises(srllm.InputError, match="differ in length"):
        srllm.score("bleu", OURS, [FIRST, SECOND, FIRST])

"""Which prediction is scored against which reference."""

import json

import pytest

import srllm
from srllm.metrics.texts import read_paired, read_role
from srllm.structures.pairing import pair_file, read_index

FERRY = "The ferry runs.", "(r / run-01 :ARG0 (f / ferry))"
TIDE = "The tide turns.", "(t / turn-01 :ARG1 (t2 / tide))"
KEEPER = "The keeper sleeps.", "(s / sleep-01 :ARG0 (k / keeper))"
LOG = [FERRY, TIDE, KEEPER]
BARE = [("", graph) for _, graph in LOG]


@pytest.fixture
def score(cli, tmp_path):
    def run(our_ids, ours, their_ids, theirs, *flags):
        for name, ids, items in (("p", our_ids, ours), ("g", their_ids, theirs)):
            blocks = (
                f"# ::id {key}\n" * (key != "-") + f"# ::snt {sentence}\n" * bool(sentence) + graph
                for key, (sentence, graph) in zip(ids, items, strict=True)
            )
            (tmp_path / name).write_text("\n\n".join(blocks), encoding="utf-8")
        outcome = cli("score", "smatch", tmp_path / "p", tmp_path / "g", "--json", *flags)
        return json.loads(outcome.out or "null"), outcome.err

    return run


@pytest.mark.parametrize("gold_ids", ["123", "abc"])
def test_the_same_sentences_in_order_pair_whatever_their_ids(score, gold_ids):
    result, err = score("012", LOG, gold_ids, LOG)
    assert result["matched"] == result["gold"] == 12 and "pair by position" in err


@pytest.mark.parametrize("gold_ids", ["123", "abc"])
def test_other_ids_without_sentences_need_the_flag(score, gold_ids):
    result, err = score("012", BARE, gold_ids, LOG)
    assert result is None and "--by-position" in err
    assert score("012", BARE, gold_ids, LOG, "--by-position")[0]["f1"] == 1


@pytest.mark.parametrize("ids", ["123", "---"])
def test_a_sentence_in_another_s_place_is_refused(score, ids):
    result, err = score(ids, [FERRY, KEEPER, TIDE], "123", LOG)
    assert result is None and "'The keeper sleeps.'" in err and "2 of 3 pairs" in err


def test_ids_that_overlap_by_chance_are_refused(score):
    assert "'The tide turns.'" in score("01", LOG[:2], "123", LOG)[1]


def test_translated_sentences_are_scored_on_request_and_counted(score):
    german = list(zip(["Die Fähre fährt.", "Die Flut kommt.", "Der Wärter schläft."], dict(LOG).values(), strict=True))
    assert score("123", german, "123", LOG)[0] is None
    result, _ = score("123", german, "123", LOG, "--by-position")
    assert (result["f1"], result["mismatched"]) == (1, 3)


def test_spelling_is_no_mismatch_and_one_odd_sentence_is_only_listed(score):
    ours = [("the ferry runs .", FERRY[1]), ("The tides turn", TIDE[1]), ("Nobody is awake.", KEEPER[1])]
    result, err = score("123", ours, "123", LOG)
    assert [(problem["id"], problem["status"]) for problem in result["problems"]] == [("3", "mismatched")]
    assert "Nobody is awake" in err


def test_files_of_two_lengths_never_pair_by_position(score):
    assert "has 2 graphs and" in score("12", LOG[:2], "123", LOG, "--by-position")[1]


@pytest.mark.parametrize("first", [0, 7])
def test_documents_of_chains(tmp_path, first):
    for name, start in (("p", first), ("g", 1)):
        chains = (f"p{start + at:04}_r1_entity\n:root(s1 (x1 / 猫))\n:pro(s{at + 2} (x1 / 它))\n" for at in range(2))
        (tmp_path / name).write_text("\n".join(chains), encoding="utf-8")
    with pytest.raises(srllm.InputError, match="`by_position=True`"):
        srllm.score("camr_coref", tmp_path / "p", tmp_path / "g")
    assert srllm.score("camr_coref", tmp_path / "p", tmp_path / "g", by_position=True)["conll_f1"] == 1


def test_tables_of_texts(tmp_path):
    def paired(ids, sources, **options):
        for name, keys, sentences in (("p", ids, sources), ("g", "12", [FERRY[0], TIDE[0]])):
            rows = ({"id": key, "source": one, "text": key} for key, one in zip(keys, sentences, strict=True))
            (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        return read_paired(tmp_path / "p", read_role(tmp_path / "g", "reference"), tmp_path / "g", **options)

    assert paired("21", [TIDE[0], FERRY[0]]) == ["1", "2"]
    assert paired("01", [FERRY[0], TIDE[0]]) == ["0", "1"]
    assert paired("21", ["", ""], by_position=True) == ["2", "1"]
    with pytest.raises(srllm.InputError, match="sentences differ in 2 of 2"):
        paired("12", [TIDE[0], FERRY[0]])


@pytest.mark.parametrize(("metric", "texts"), [("smatch", ["(o / owl)", "(y / yak)"]), ("chrf", ["An owl.", "A yak."])])
@pytest.mark.parametrize(("title", "ending"), [("", ".0"), ("My results\n\n", "")])
def test_a_table_from_a_spreadsheet_pairs_by_its_ids(cli, tmp_path, metric, texts, title, ending):
    (gold := tmp_path / "gold.csv").write_text(f"id,reference\n7,{texts[0]}\n9,{texts[1]}\n")
    (ours := tmp_path / "ours.csv").write_text(f"{title}id,prediction\n9{ending},{texts[1]}\n7{ending},{texts[0]}\n")
    assert json.loads(cli("score", metric, ours, gold, "--json").out)["f1" if metric == "smatch" else metric] == 1


def test_ids_with_a_point_are_kept_where_they_agree(tmp_path):
    (gold := tmp_path / "gold").write_text("# ::id 1\n(o / owl)\n\n# ::id 1.0\n(y / yak)\n")
    (ours := tmp_path / "ours").write_text("# ::id 1.0\n(y / yak)\n")
    assert [one and one.id for one in pair_file(ours, read_index(gold)).partners] == [None, "1.0"]


@pytest.mark.parametrize(("name", "cells"), [("uid", ["b", "a"]), ("english", [TIDE[0], FERRY[0]])])
def test_a_table_that_shows_another_order_in_any_column_is_refused(cli, tmp_path, name, cells):
    gold, table = tmp_path / "gold.amr", tmp_path / "rows.csv"
    gold.write_text(
        "".join(f"# ::id {key}\n# ::snt {one[0]}\n{one[1]}\n\n" for key, one in (("a", FERRY), ("b", TIDE)))
    )
    table.write_text(f"{name},predicted\n{cells[0]},{TIDE[1]}\n{cells[1]},{FERRY[1]}\n")
    outcome = cli("score", "smatch", table, gold)
    assert outcome.status == 2 and f"under {name!r}, but in another order" in outcome.err
    (other := tmp_path / "other.csv").write_text(f"{name},prediction\n{cells[1]},{FERRY[1]}\n{cells[0]},{TIDE[1]}\n")
    assert "1.0000" in cli("score", "smatch", other, gold).out
    assert "is named like a table" in cli("ensemble", other, gold, gold, "-o", tmp_path / "vote.csv").err

import json

import pytest

import srllm
from tests.support import coref
from tests.support.pages import parse, write_systems

GOLD_CHAINS = """p1_r1_entity:
:root() s1_x1 / 小猫
:pro() s2_x1 / 它
:homo() s3_x3 / 小猫
"""
PREDICTED_CHAINS = """p1_r1_entity:
:root() s1_x1 / 小猫
:alias() s2_x1 / 它
:homo() s3_x1 / 小狗
"""
DOCUMENT = """# ::snt 小猫 醒 了
(x2 / 醒-01 :arg0 (x1 / 小猫))

# ::snt 它 饿 了
(x2 / 饿-01 :arg0 (x1 / 它))

# ::snt 小狗 追 小猫
(x2 / 追-01 :arg0 (x1 / 小狗) :arg1 (x3 / 小猫))
"""


@pytest.fixture
def report(cli, tmp_path):
    def run(*arguments):
        outcome = cli("score", *arguments, "--report", tmp_path / "errors.html")
        assert outcome.status == 0, outcome.err
        return parse((tmp_path / "errors.html").read_text(encoding="utf-8"))

    return run


def test_the_score_and_its_bands(report, tmp_path):
    gold, first, _ = write_systems(tmp_path)
    page = report("smatch", first, gold)
    # 17 triples are matched, of 21 predicted and 27 gold.
    (row,) = page.one("scores").rows
    assert row[0] == "first.amr" and row[1].startswith("70.8 [") and row[2:4] == ["81.0", "63.0"]
    assert [(row[0], row[1], row[2][:4]) for row in page.one("length").rows] == [
        ("1–5", "3", "66.7"),
        ("11–15", "1", "76.2"),
    ]
    assert len(page.one("breakdown").rows) > 5 and not page.all("differences") and not page.all("differing")


def test_a_confusion_is_not_also_missed_and_added(report, tmp_path):
    gold, first, _ = write_systems(tmp_path)
    roles, concepts, other_roles, other_concepts = (
        one.rows for one in report("smatch", first, gold).one("confusions").all("figure")
    )
    assert roles == [[":ARG1", ":ARG2", "1", "3", "s1"]] and concepts == [["sell-01", "sell-02", "1", "1", "s2"]]
    assert other_roles == [[":mod", "1", "0", "1"], [":time", "0", "1", "0"]]
    assert other_concepts == [["old", "1", "0", "1"], ['"<b>night</b>"', "0", "1", "0"]]


def test_a_role_that_runs_the_wrong_way_is_confused_with_its_inverse(report, tmp_path):
    (tmp_path / "gold.amr").write_text("(s / see-01 :ARG0 (o / owl :ARG0-of (f / fly-01) :mod (b / big)))\n")
    (tmp_path / "ours.amr").write_text("(s / see-01 :ARG0 (o / owl :ARG0 (f / fly-01) :degree (b / big)))\n")
    page = report("smatch", tmp_path / "ours.amr", tmp_path / "gold.amr")
    assert [row[:2] for row in page.one("confusions").all("figure")[0].rows] == [
        [":ARG0", ":ARG0-of"],
        [":mod", ":degree"],
    ]
    assert "By size" in page.texts("h2")


def test_the_worst_items_are_drawn_and_one_without_a_graph_comes_last(report, tmp_path):
    gold, first, _ = write_systems(tmp_path)
    articles = report("smatch", first, gold).one("worst").all("article")
    assert [one.one("h4").text for one in articles] == ["s1F1 71.4", "s2F1 76.2", "s4F1 0.0"]
    assert '⊕ "<b>night</b>"' in articles[0].texts("extra")
    assert articles[2].one("fault").text.startswith("unreadable: first.amr:")


def test_other_systems_get_paired_tests_and_the_items_on_which_they_differ(report, tmp_path):
    gold, first, second = write_systems(tmp_path)
    page = report("smatch", first, gold, "--against", second, "--against", gold)
    assert [row[0] for row in page.one("scores").rows] == ["first.amr", "second.amr", "gold.amr"]
    assert page.one("differences").rows[1][2].startswith("-29.2 [")
    shown = [(one.one("id").text, one.texts("h5")[1]) for one in page.one("differing").all("article")]
    assert shown[:3] == [("s3", "second.amr: F1 50.0"), ("s4", "second.amr: F1 100.0"), ("s1", "second.amr: F1 100.0")]


def test_camr_tuples_are_drawn_as_they_were_scored(report, shared):
    folder = shared / "expected/align-smatch"
    page = report(
        "align_smatch", folder / "system1.tuples", folder / "gold.tuples", "--max-len", folder / "max_len.txt"
    )
    articles = page.one("worst").all("article")
    assert len(articles) == 10
    for article in articles:
        matched, missed, extra = (int(text.lstrip("⊖⊕ ").split()[0]) for text in article.texts("key"))
        assert article.one("h4").text.endswith(f"F1 {200 * matched / (2 * matched + missed + extra):.1f}")


def test_wrong_and_missed_links_are_shown_in_their_sentences(report, tmp_path):
    texts = {"ours.txt": PREDICTED_CHAINS, "gold.txt": GOLD_CHAINS, "p1.camr": DOCUMENT}
    ours, gold, document = (coref.save(tmp_path, name, text) for name, text in texts.items())
    page = report("camr_coref", ours, gold, "--documents", document)
    wrong, missed = page.one("worst").all("link")
    assert (wrong.texts("extra"), wrong.texts("mark")) == (["wrong link"], ["它", "小狗"])
    assert (missed.texts("missed"), missed.texts("mark")) == (["missed link"], ["它", "小猫"])
    assert missed.texts("dd")[1].strip() == "小狗 追 小猫"
    assert page.one("confusions").rows == [["pro", "alias", "1"]]
    assert [row[:2] for row in page.one("length").rows] == [["1", "2"]] * 2

    bare = report("camr_coref", ours, gold).one("worst")
    assert "--documents FILE" in bare.text and bare.all("link")[0].texts("dd") == ["它", "小狗"]


def test_a_umr_gold_file_brings_its_own_sentences_and_no_labels(report, tmp_path):
    ours = coref.save(tmp_path, "ours.txt", "entity_1 :root(s1 (a / animal)) :same(s2 (x2 / 早))")
    page = report("camr_coref", ours, coref.save(tmp_path, "cat.umr", coref.UMR))
    assert page.one("worst").all("link")[0].texts("mark") == ["阿花", "早"]
    assert not page.all("confusions") and "Labelled" not in page.one("breakdown").text


def test_from_python_lists_give_a_page_and_a_result_that_is_json(tmp_path):
    gold = ["(f / fly-01 :ARG0 (b / bat))"]
    scores = srllm.score("smatch", ["(f / fly-01 :ARG1 (b / bat))"], gold, against=gold, report=tmp_path / "a.html")
    assert json.loads(json.dumps(scores))["f1"] == 0.75
    rows = parse((tmp_path / "a.html").read_text(encoding="utf-8")).one("scores").rows
    assert [row[0] for row in rows] == ["predictions", "against[0]"]


def test_files_of_one_name_are_told_apart_by_their_folders(report, tmp_path):
    gold, first, second = write_systems(tmp_path)
    (tmp_path / "new").mkdir()
    page = report("smatch", first, gold, "--against", second.rename(tmp_path / "new/first.amr"))
    assert [row[0] for row in page.one("scores").rows] == [f"{tmp_path.name}/first.amr", "new/first.amr"]


@pytest.mark.parametrize(
    ("metric", "flag", "name", "problem"),
    [
        ("smatch", "--report", "gold.amr", "must end in .html"),
        ("l2sca", "--report", "a.html", "--report is for smatch"),
        ("smatch", "--documents", "gold.amr", "only for a --report on camr_coref"),
    ],
)
def test_a_report_that_cannot_be_written_is_refused_first(cli, tmp_path, metric, flag, name, problem):
    gold, first, _ = write_systems(tmp_path)
    before = gold.read_text()
    outcome = cli("score", metric, first, gold, flag, tmp_path / name)
    assert outcome.status == 2 and problem in outcome.err and gold.read_text() == before


def test_verdicts_on_several_systems_are_corrected_for_their_number(cli, report, tmp_path):
    # Six wins and no loss give p = 2 / 2**6, which is below 0.05 alone and above it among three tests.
    (gold := tmp_path / "gold").write_text("(o / owl)\n" * 6)
    (worse := tmp_path / "worse").write_text("(c / cat)\n" * 6)
    alone = ["smatch", gold, gold, "--against", worse]
    several = [*alone, "--against", gold, "--against", gold]
    assert "the first system is better" in cli("score", *alone).out
    assert report(*alone).one("differences").rows[0][1] == "gold is better"
    test = json.loads(cli("score", *several, "--json").out)["against"][0]
    assert test["p_value"] == pytest.approx(1 / 32, abs=0.01) and test["p_holm"] == pytest.approx(3 * test["p_value"])
    printed = cli("score", *several).out
    assert "is better" not in printed and f"({test['p_holm']:.4f} after Holm's correction)" in printed
    assert [row[1] for row in report(*several).one("differences").rows] == ["no detectable difference"] * 3


def test_a_band_of_few_items_has_no_interval(report, tmp_path):
    short, long = "# ::snt Owls .\n({})\n\n", "# ::snt There is an owl up there .\n({})\n\n"
    (gold := tmp_path / "gold").write_text(short.format("o / owl") * 10 + long.format("o / owl") * 9)
    (ours := tmp_path / "ours").write_text(short.format("o / owl") * 10 + long.format("c / cat") * 9)
    rows = report("smatch", ours, gold).one("length").rows
    assert [row[2] for row in rows] == ["100.0 [100.0, 100.0]", "50.0 [too few]"]

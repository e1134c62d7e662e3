import pytest

from srllm.structures.camr.reader import HEADER

TEXT = "# ::id test_amr.1 ::2020-01-01\n# ::snt 猫 睡\n(x2 / 睡-01\n      :arg0() (x1 / {}))\n\n"
UNTOUCHED = "# ::id test_amr.2\n# ::snt 鱼\n(x1  /  鱼\n)\n\n"
ROWS = HEADER + "1\tx0\troot\t-\t:top\t-\t-\tx1\t{}\t-\n\n"
JSON = '{{"id": 1, "sentence": "猫 睡", "Prediction": "(x1 / {})", "score": 0.5}}\n'


@pytest.fixture
def saved(tmp_path):
    def save(text, name="graphs"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("template", "sentences"),
    [(TEXT + UNTOUCHED, None), (JSON, None), (ROWS, "1\t猫 睡\n"), ("(x1 / {})\n(x1 / 鱼)\n", "x1_猫 x2_睡\nx1_鱼\n")],
)
def test_a_file_is_mended_in_its_own_format(cli, saved, template, sentences):
    options = ["--sentences", saved(sentences, "sentences")] if sentences else []
    found = cli("check", saved(template.format("狗")), *options)
    assert found.status == 1
    assert "ungrounded: x1 is 猫, not 狗 (fix: wrote 猫)" in found.out
    fixed = cli("check", saved(template.format("狗")), "--fix", *options)
    assert (fixed.status, fixed.out) == (0, template.format("猫"))
    again = cli("check", saved(fixed.out), *options)
    assert (again.status, again.out) == (0, "")


def test_english_is_checked_for_validity_and_no_line_is_lost(cli, saved):
    path = saved("(o / owl :mod m :polarity - :polarity -\n\nNo idea.\n(f / fox)\n")
    fixed = cli("check", path, "--fix")
    assert fixed.out == "(o / owl :polarity -)\n\nNo idea.\n(f / fox)\n"
    assert "With findings: 3. With findings that no rule can settle: 2." in fixed.err
    assert f"{path}:3: unreadable" in cli("check", path).out


def test_a_last_empty_line_is_no_finding_but_keeps_its_place(cli, saved):
    path = saved("(o / owl)\n(f / fox)\n\n")
    assert (cli("check", path).status, cli("check", path, "--fix").out) == (0, path.read_text())


def test_a_lexicon_excuses_what_the_corpus_does(cli, saved):
    path = saved(TEXT.format("狸猫"))
    assert (cli("check", path).status, cli("check", path, "--lexicon", path).status) == (1, 0)


def test_graphs_without_sentences_are_not_passed_in_silence(cli, saved):
    assert "grounding is unchecked for 1 of 1" in cli("check", saved(ROWS.format("狗"))).err


def test_an_indented_graph_without_function_words_is_checked_against_its_sentence(cli, saved):
    outcome = cli("check", saved("# ::snt 猫 睡\n(x2 / 睡-01\n  :arg0 (x1 / 狗))\n"))
    assert outcome.status == 1 and "x1 is 猫, not 狗" in outcome.out


def test_fix_keeps_the_place_of_a_graph_that_only_blank_lines_stood_for(cli, saved):
    graph, sentences = "(x2 / 睡-01\n  :arg0() (x1 / 猫))", saved("猫 睡\n" * 3, "sentences")
    fixed = cli("check", saved(f"{graph}\n\n\n\n{graph}\n"), "--fix", "--sentences", sentences).out
    assert fixed == f"{graph}\n\n()\n\n{graph}\n\n"
    assert ":4: unreadable: the graph is missing" in cli("check", saved(fixed)).out


@pytest.mark.parametrize(
    ("text", "fixed"),
    [
        ("# run 4\n(o / owl)\n(f / fox\n", "# run 4\n(o / owl)\n(f / fox)\n"),
        ("(o / owl\n# a note\n  :mod (s / snowy))\n", "(o / owl\n  :mod (s / snowy))\n\n"),
    ],
)
def test_fix_keeps_comments_above_a_graph_and_leaves_no_gap_inside_one(cli, saved, text, fixed):
    assert cli("check", saved(text), "--fix").out == fixed

import json

import pytest

from srllm.structures.camr.reader import HEADER
from tests.structures.test_umr import UMR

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
    assert fixed == f"{graph}\n\n\n\n{graph}\n"
    assert ":4: unreadable: the graph is missing" in cli("check", saved(fixed), "--sentences", sentences).out


@pytest.mark.parametrize(
    ("text", "fixed"),
    [
        ("# run 4\n(o / owl)\n(f / fox\n", "# run 4\n(o / owl)\n(f / fox)\n"),
        ("(o / owl\n# a note\n  :mod (s / snowy)\n# end\n", "(o / owl\n      :mod (s / snowy))\n# a note\n# end\n"),
        ("7\t(o / owl\n8\t(f / fox)\n", "7\t(o / owl)\n8\t(f / fox)\n"),
        ('7,"(n / name :op1 ""Al"""\n', '7,"(n / name :op1 ""Al"")"\n'),
        ("( owl :mod ( old\n( fox)\n", "( owl :mod ( old))\n( fox)\n"),
        ("( <pointer:4> name :op1 <lit> Al </lit>\n", "( <pointer:0> name :op1 <lit> Al </lit> )\n"),
        (
            '# run 4\n{"amr":"(o / owl)"}\n{"amr":"(f / fox","n":1}\n',
            '# run 4\n{"amr":"(o / owl)"}\n{"amr": "(f / fox)", "n": 1}\n',
        ),
        (UMR.replace("ferry))", "ferry)", 1), UMR.replace("    :ARG0 (s1f", "      :ARG0 (s1f")),
    ],
)
def test_fix_changes_only_the_broken_graph_and_keeps_its_notation(cli, saved, text, fixed):
    assert cli("check", saved(text), "--fix").out == fixed


@pytest.mark.parametrize(
    "text",
    [
        UMR,
        "Title\n\n# ::id 1\n(o / owl\n# a note\n  :mod (s / snowy))\n# below\n\n\n\n",
        'Id,AMR\n1,"(n / name :op1 ""Al"")"\n',
        '[\n {"amr":"(o / owl)"}\n]\n',
        '{"id": "1", "framework": "amr", "tops": [0], "nodes": [{"id": 0, "label": "owl"}]}\n',
        ROWS.format("猫").replace(HEADER, ""),
    ],
)
def test_a_clean_file_comes_back_as_it_was(cli, saved, text):
    assert (cli("check", saved(text)).status, cli("check", saved(text), "--fix").out) == (0, text)


def test_roles_are_checked_but_never_changed(cli, saved):
    path = saved("(h / hunt-01 :AGR0 (o / owl))\n")
    assert "unknown-role" in cli("check", path).out
    assert cli("check", path, "--fix").out == path.read_text()


CHAINS = "p1_r1_entity\n\t:root() s1_:arg0_x1 / 猫\n\t:pro() s2_:arg0_x1 / 它\n"
DOCUMENT = (
    "# ::doc p1\n# ::snt 猫 睡\n(x2 / 睡-01 :arg0() (x1 / 猫))\n\n# ::snt 它 醒\n(x2 / 醒-01 :arg0() (x1 / 它))\n"
)


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("", "", ""),
        (":pro", ":pron", ":3: [p1] unknown-label: unknown label 'pron'. Did you mean 'pro'?"),
        (":pro", ":root", ":3: [p1] root: s2_x1 is a second root"),
        (":root", ":homo", ":2: [p1] root: the chain has no root"),
        ("s2_:arg0_x1 / 它", "s1_:arg0_x1 / 猫", ":3: [p1] repeated-mention"),
        ("s2_:arg0_x1", "s2_:arg0_x9", ":3: [p1] unknown-node"),
        ("它", "狗", ":3: [p1] wrong-concept: s2_x1 is 它, not 狗"),
        ("p1_", "p2_", ":2: [p2] unknown-document"),
        ("它\n", "它\nThat is all.\n", ":4: [p1] unreadable"),
    ],
)
def test_chains(cli, saved, old, new, finding):
    outcome = cli("check", saved(CHAINS.replace(old, new)), "--documents", saved(DOCUMENT, "documents"))
    assert (outcome.status, outcome.out.count("\n")) == (bool(finding), bool(finding))
    assert finding in outcome.out


def test_chains_are_checked_against_a_folder_of_documents(cli, saved, tmp_path):
    (folder := tmp_path / "stories").mkdir()
    (folder / "p1.txt").write_text(DOCUMENT, encoding="utf-8")
    outcome = cli("check", saved(CHAINS.replace("它", "狗")), "--documents", folder)
    assert outcome.out.count("\n") == 1 and "wrong-concept" in outcome.out


def test_predictions_beside_gold_graphs_are_not_passed_in_silence(cli, tmp_path):
    row = {"id": 1, "graph": "(o / owl)", "prediction": "(f / fox :mod (r / red)"}
    (table := tmp_path / "both.jsonl").write_text(json.dumps(row) + "\n")
    assert "and not those under 'prediction'" in cli("check", table).err
    assert cli("check", table, "--column", "prediction").status == 1
    mended = cli("check", table, "--column", "prediction", "--fix")
    assert json.loads(mended.out) == row | {"prediction": "(f / fox :mod (r / red))"}


ALIGNED = "# ::id 1 ::alignments 0-1|0.1 ::snt Owls hunt\n# ::node\t0.1\towl\t0-1\n"


def test_alignments_go_when_a_fix_moves_the_nodes_that_they_name(cli, saved):
    kept = f"{ALIGNED.replace('id 1', 'id 2')}(h / hunt-01 :ARG0 (o / owl)"
    path = saved(f"{ALIGNED}(h / hunt-01 :mod h :ARG0 (o / owl))\n\n{kept}\n")
    fixed = cli("check", path, "--fix")
    assert fixed.out == f"# ::id 1 ::snt Owls hunt\n(h / hunt-01 :ARG0 (o / owl))\n\n{kept})\n"
    assert fixed.err.count("stale-alignments") == 1


@pytest.mark.parametrize("command", [("check", "--fix"), ("convert", "--repair", "--to", "jsonl")])
def test_and_so_do_those_of_a_row(cli, saved, command):
    row = {"graph": "(h / hunt-01 :mod :ARG0 (o / owl))", "metadata": {"alignments": "0-1.2", "by": "me"}}
    outcome = cli(*command, saved(json.dumps(row) + "\n"))
    assert json.loads(outcome.out)["metadata"] == {"by": "me"} and "::alignments" in outcome.err


@pytest.mark.parametrize("between", ["", "\n", "\n# ::id caf\u00e9\n", "\n# ::id cafe\u0301\n"])
def test_a_second_graph_under_one_id_is_found(cli, saved, between):
    found = cli("check", saved(f"# ::id caf\u00e9\n(o / owl)\n{between}(f / fox)\n\n# ::id b\n(y / yak)\n"))
    assert found.status == 1 and found.out.count("repeated-id") == 1


@pytest.mark.parametrize(("node", "status"), [("x3_x6 / 5日", 1), ("x5_x6 / 1日", 0), ("x7_x9 / 抬头-01", 0)])
def test_a_number_is_not_joined_to_a_word_across_a_gap(cli, saved, node, status):
    assert (
        cli("check", saved(f"# ::wid x1_2023 x2_年 x3_5 x4_月 x5_1 x6_日 x7_抬 x8_起 x9_头\n({node})\n")).status
        == status
    )

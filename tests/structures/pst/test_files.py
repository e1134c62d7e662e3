import json

import pytest

from srllm.metrics.l2sca import METRIC

TIDE = "(ROOT (S (NP (DT The) (NN tide)) (VP (VBD turned)) (. .)))"
FERRY = "(ROOT\n  (S\n    (NP (DT The) (NN ferry))\n    (VP (VBD left))\n    (. .)))"
DEPENDENCIES = "root(ROOT-0, turned-3)\ndet(tide-2, The-1)\n"
CORENLP = (
    "Document: ID=tide.txt (2 sentences, 8 tokens)\n\nSentence #1 (4 tokens):\nThe tide turned.\n\nTokens:\n"
    f"[Text=The PartOfSpeech=DT]\n\nConstituency parse: \n{TIDE}\n\n\nDependency Parse (enhanced):\n{DEPENDENCIES}\n"
    f"Sentence #2 (4 tokens):\nThe ferry left.\n\nConstituency parse: \n{FERRY}\n"
)


@pytest.mark.parametrize(
    "text",
    [
        CORENLP,
        f"{TIDE}\n\n{DEPENDENCIES}\n{FERRY}\n\n{DEPENDENCIES}",
        f"<DOC>\n<DOCID>7</DOCID>\n<S ID=1>\n{TIDE}\n</S>\n<S ID=2>\n{FERRY}\n</S>\n</DOC>\n",
        f"a.1\t{TIDE}\na.2\t{FERRY}\n",
        f"# text = The tide turned.\n# constituency = {TIDE}\n1\tThe\tthe\tDET\n\n" * 2,
    ],
)
def test_trees_as_parsers_and_treebanks_write_them(cli, tmp_path, text):
    (path := tmp_path / "trees").write_text(text)
    result = METRIC.compute_files(path)
    assert [result[key] for key in ("W", "S", "T", "MLT", "unreadable")] == [6, 2, 2, 3, 0]
    assert "counts:exact" in result["signature"]
    assert len(cli("describe", path, "--structure", "pst").out.splitlines()) == 2


def test_corenlp_output_without_trees_is_refused(cli, tmp_path):
    (path := tmp_path / "trees").write_text(CORENLP.replace(FERRY, ""))
    outcome = cli("score", "l2sca", path)
    assert outcome.status == 2 and "this sentence has no tree" in outcome.err


def test_brackets_that_are_words_need_no_escape(cli, tmp_path):
    tree = "(ROOT (S (NP (PRP We)) (VP (VBD moored) (PRN (-LRB- {}) (NP (NN north)) (-RRB- {})))))\n" + TIDE
    (literal := tmp_path / "literal").write_text(tree.format("(", ")"))
    (escaped := tmp_path / "escaped").write_text(tree.format("-LRB-", "-RRB-"))
    assert METRIC.compute_files(literal) == METRIC.compute_files(escaped)
    assert METRIC.compute_files(literal)["W"] == 6
    assert cli("describe", literal, "--structure", "pst").out == cli("describe", escaped, "--structure", "pst").out


def test_a_predicted_tree_is_counted_before_the_gold_one(tmp_path):
    (path := tmp_path / "rows").write_text(json.dumps({"tree": TIDE, "prediction": "(ROOT (S (VP (VB Go))))"}))
    assert (METRIC.compute_files(path)["W"], METRIC.compute_files(path, prediction_column="tree")["W"]) == (1, 3)

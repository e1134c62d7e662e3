import json

import pytest

from srllm.structures.graph_files import read_items

SENTENCE = """# :: snt{0}
Index: 1 2
Words: Ferry {1}
Translation(Portuguese): A barca

# sentence level graph:
(s{0}r / {1}-01
    :ARG0 (s{0}f / ferry))

# alignment:
s{0}r: 2-2
s{0}f: 1-1

# document level annotation:
(s{0}s0 / sentence{2})

"""
LINK = "\n    :coref ((s{}f :same-entity s{}f))"
UMR = (
    SENTENCE.format(1, "run", "")
    + SENTENCE.format(2, "turn", LINK.format(1, 2))
    + SENTENCE.format(3, "dock", LINK.format(2, 3))
)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "doc.umr").write_text(text, encoding="utf-8")
        return tmp_path / "doc.umr"

    return save


def scored(cli, metric, path):
    outcome = cli("score", metric, path, path, "--json")
    return json.loads(outcome.out), outcome.err


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("\nIndex: 1 2\nWords: ", "\t"),
        ("Words: ", "tx\t"),
        ("# :: snt", "#####\n# meta-info :: sent_id = a\n# :: snt"),
        ("# :: snt", "# :: snt "),
        ("# :: snt", "# sentence "),
        ("# sentence level graph:", "#Sentence-level graph"),
        ("# sentence level graph:\n", ""),
    ],
)
def test_variants_give_the_same_sentences_and_graphs(saved, old, new):
    items = list(read_items(saved(UMR.replace(old, new))))
    assert [item.metadata["snt"] for item in items] == ["Ferry run", "Ferry turn", "Ferry dock"]
    assert items[2].text == "(s3r / dock-01\n    :ARG0 (s3f / ferry))"


def test_converting_keeps_every_layer(cli, saved):
    row = json.loads(cli("convert", saved(UMR), "--to", "jsonl").out.splitlines()[1])
    assert row["metadata"] == {
        "translation-portuguese": "A barca",
        "alignment": "s2r: 2-2 s2f: 1-1",
        "document": "(s2s0 / sentence :coref ((s1f :same-entity s2f)))",
    }


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("snt2", "snt22", "doc.umr:17: the header says snt22"),
        ("snt2", "snt1", "doc.umr:17: the header says snt1"),
        ("(s2f / ferry))", "(s2f / ferry)", "doc.umr:24: the graph ends with 1 of its brackets open"),
    ],
)
def test_one_typo_does_not_refuse_the_document(cli, saved, old, new, warning):
    clean, _ = scored(cli, "camr_coref", saved(UMR))
    result, err = scored(cli, "camr_coref", saved(UMR.replace(old, new)))
    assert result == clean and result["muc_f1"] == 1
    assert warning in err


@pytest.mark.parametrize("relation", [":ARG1 (s1x / #Rcp)", ":quote s2r"])
def test_what_umr_allows_is_no_fault(cli, saved, relation):
    path = saved(SENTENCE.format(1, "greet", "").replace("ferry))", f"ferry) {relation})"))
    result, _ = scored(cli, "smatch", path)
    assert (result["f1"], result["matched"], result["repaired"]) == (1, 6 if "#" in relation else 5, 0)
    assert cli("check", path).status == 0

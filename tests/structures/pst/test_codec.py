import pytest

from srllm.core.errors import InputError
from srllm.structures.pst.codec import Tree, escape, labelled_brackets, read_trees, write_tree

TREEBANK = """( (S (NP-SBJ-1 (NNS Owls) (-LRB- -LRB-) (NN sic) (-RRB- -RRB-))
    (VP (VBD were) (VP (VBN woken) (NP (-NONE- *-1)) (PRT (RP up)))) (. .)) )"""


def test_treebank_conventions():
    [tree] = read_trees(TREEBANK)
    subject = tree.children[0]
    assert (tree.label, subject.category, subject.functions) == ("S", "NP", ("SBJ",))
    assert tree.words() == ["Owls", "(", "sic", ")", "were", "woken", "up", "."]
    assert read_trees(write_tree(tree)) == [tree]


def test_brackets_leave_out_tags_traces_the_root_and_punctuation():
    [tree] = read_trees("(ROOT (S (NP (NP (NN Dusk))) (, ,) (VP (VBD fell) (NP (-NONE- *)) (PRT (RP in))) (. .)))")
    assert labelled_brackets(tree) == {("S", 0, 3): 1, ("NP", 0, 1): 2, ("VP", 1, 3): 1, ("ADVP", 2, 3): 1}
    assert labelled_brackets(tree, punctuation=True)["S", 0, 5] == 1


def test_any_token_can_be_a_leaf():
    assert read_trees(write_tree(Tree("NN", (escape(":-) ok"),))))[0].words() == [":-)_ok"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no tree"),
        ("(S (NN owl)", "lacks 1 closing bracket"),
        ("(S (NN owl)))", "too many"),
        ("(S (NN))", "both a tag and content"),
        ("(S ((NN owl)))", "no label"),
        ("so (S (NN owl))", "outside"),
        pytest.param("(S " * 5000 + "owl" + ")" * 5000, "deep", id="deep"),
        pytest.param("(NN owl)" * 200_000, "characters", id="long"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read_trees(text)

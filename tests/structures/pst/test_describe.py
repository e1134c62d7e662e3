import re

import pytest

from srllm.structures.base import Facts
from srllm.structures.pst.codec import MAX_DEPTH
from srllm.structures.registry import STRUCTURES

PST = STRUCTURES["pst"]
PENN = """S SBAR SBARQ SINV SQ ADJP ADVP CONJP FRAG INTJ LST NAC NP NX PP PRN PRT QP RRC UCP VP WHADJP WHADVP WHNP WHPP
X CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG VBN VBP VBZ WDT
WP WP$ WRB $ # . , : `` '' -LRB- -RRB-"""


def test_a_whole_description():
    tree = "(ROOT (S (NP (NNP Ines)) (VP (VBZ does) (RB n't) (VP (VB own) (NP (CD 2) (JJ red) (NNS boats)))) (. .)))"
    assert PST.describe(tree) == (
        'The sentence consists of the noun phrase "Ines" (proper noun) as subject, and a verb phrase made of the '
        'present-tense auxiliary "does", the negation "n\'t", the base-form verb "own" and the noun phrase '
        '"2 red boats" (number, adjective, plural noun) as object.'
    )
    assert PST.facts(tree) == Facts(("Ines",), ("2",), 1)


def test_every_penn_tag_has_a_name():
    for tag in PENN.split():
        assert re.fullmatch(r'The text is the fragment "w" \([a-z -]+\)\.', PST.describe(f"(FRAG ({tag} w))")), tag


@pytest.mark.parametrize(
    ("tree", "said"),
    [
        ("(S (NP (Det The) (N tide)) (VP (V is) (AdjP (Adj low))))", '"The tide" (determiner, noun) as subject'),
        ("(S (NP the tide) (VP turns))", 'The text is the sentence "the tide turns" (noun phrase, verb phrase)'),
        ("(S (NP-SBJ (-NONE- *)) (VP (VB Row) (NP-TMP (NN today))))", "an unspoken noun phrase as subject"),
        ("(VP (VB Row) (NP-TMP (NN today)))", "as adverbial of time"),
        ("(VP (VB Row) (NP (NN today)))", '"today" (noun).'),
        ("(VP (VBZ is) (NP (NN pilot)))", "as complement"),
        ("(VP (VBZ ’s) (NP (NN pilot)))", "as complement"),
        ("(S (NP (NNP Ines)) (NP (NN yesterday)) (VP (VBD left)))", '"yesterday" (noun) and'),
        ("(S (NP (NN Yesterday)) (NP (NNP Ines)) (VP (VBD left)))", '"Ines" (proper noun) as subject'),
        ("(S (NP (NNP Ines)) (NP-TMP (NN yesterday)) (VP (VBD left)))", '"Ines" (proper noun) as subject'),
        ("(S (NP (NNS Owls)) (VP (VBP hunt)) (. mice))", '"mice"'),
        ("(NP (`` barn) (NNS owls))", '"barn owls"'),
        ("(NP (NP (NNS owls)) (SBAR (WHNP (WDT that)) (S (VP (VBP hunt)))))", "relative clause"),
        ("(SQ (VBZ Is) (NP (PRP it)) (ADJP (JJ low)) (. ?))", "a question mark"),
        ("(S (ZP (Q tide)) (VP (VBZ turns)))", 'the ZP phrase "tide" (Q word)'),
    ],
)
def test_wording(tree, said):
    assert said in PST.describe(tree)


@pytest.mark.parametrize("label", ["S", "VP", "PP"])
def test_the_deepest_tree_that_is_read_is_described(label):
    tree = f"({label} " * (MAX_DEPTH - 1) + "(VB row" + ")" * MAX_DEPTH
    assert '"row"' in PST.describe(tree)
    assert PST.normalise(tree) == tree


def test_every_word_of_every_real_tree_is_quoted(shared):
    files = [path for path in sorted((shared / "data/snli").rglob("*.*")) if path.suffix != ".md"]
    trees = [tree for path in files for tree in re.findall(r"\(ROOT [^\t\n]*?\)(?=\t|\"[,}])", path.read_text())]
    assert len(trees) == sum(path.read_text().count("(ROOT") for path in files) > 1000
    trees += [entry.text for entry in PST.read(shared / "expected/l2sca/trees.ptb")]
    for tree in set(trees):
        quoted = " ".join(re.findall(r'"(.+?)"(?=[ ,.])', PST.describe(tree)))
        words = re.findall(r"\([A-Z]+\$? ([^\s()]*\w[^\s()]*)\)", tree)
        assert [word for word in words if word not in quoted and not re.search("-[LR].B-", word)] == [], tree

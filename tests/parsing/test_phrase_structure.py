import random
import re

import pytest

from srllm.parsing.phrase_structure import Token, phrase_structure
from srllm.structures.pst.codec import read_trees, write_tree


def convert(sentence):
    """From word/tag/relation/head, to a tree without its tags."""
    fields = [word.split("/") for word in sentence.split()]
    tree = phrase_structure([Token(text, tag, relation, int(head)) for text, tag, relation, head in fields])
    return re.sub(r"\([^() ]+ ([^() ]+)\)", r"\1", write_tree(tree.children[0]))


@pytest.mark.parametrize(
    ("sentence", "tree"),
    [
        (
            "Bees/NNS/nsubj/3 will/MD/aux/3 not/RB/neg/3 fly/VB/ROOT/3 in/IN/prep/3 rain/NN/pobj/4 ././punct/3",
            "(S (NP Bees) (VP will not (VP fly (PP in (NP rain)))) .)",
        ),
        (
            "Ada/NNP/poss/2 's/POS/case/0 jar/NN/ROOT/2 of/IN/prep/2 honey/NN/pobj/3",
            "(NP (NP (NP Ada 's) jar) (PP of (NP honey)))",
        ),
        (
            "bees/NNS/ROOT/0 that/WDT/nsubj/2 sting/VBP/relcl/0",
            "(NP (NP bees) (SBAR (WHNP that) (S (VP sting))))",
        ),
        ("bees/NNS/ROOT/0 making/VBG/acl/0 wax/NN/dobj/1", "(NP (NP bees) (VP making (NP wax)))"),
        (
            "If/IN/mark/2 it/PRP/nsubj/2 rains/VBZ/advcl/4 ,/,/punct/2 try/VB/ROOT/4 to/TO/aux/6 hide/VB/xcomp/4",
            "(S (SBAR If (S (NP it) (VP rains))) , (VP try (S (VP to (VP hide)))))",
        ),
        (
            "Why/WRB/advmod/3 do/VBP/aux/3 bees/NNS/nsubj/3 hum/VB/ROOT/3 ?/./punct/3",
            "(SBARQ (WHADVP Why) (SQ do (NP bees) (VP hum)) ?)",
        ),
        ("Is/VBZ/ROOT/0 it/PRP/nsubj/0 sweet/JJ/acomp/0", "(SQ Is (NP it) (ADJP sweet))"),
        ("wax/NN/ROOT/0 ,/,/punct/0 jam/NN/conj/0 and/CC/cc/2 tea/NN/conj/2", "(NP wax , jam and tea)"),
        (
            "a/DT/det/1 hive/NN/ROOT/1 or/CC/cc/1 a/DT/det/4 nest/NN/conj/1",
            "(NP (NP a hive) or (NP a nest))",
        ),
        (
            "We/PRP/nsubj/2 can/MD/aux/2 sit/VB/ROOT/2 and/CC/cc/2 wait/VB/conj/2",
            "(S (NP We) (VP can (VP (VP sit) and (VP wait))))",
        ),
        (
            "We/PRP/nsubj/1 ran/VBD/ROOT/1 but/CC/cc/1 they/PRP/nsubj/4 hid/VBD/conj/1 ././punct/4",
            "(S (S (NP We) (VP ran)) but (S (NP they) (VP hid)) .)",
        ),
        (
            "wax/NN/ROOT/0 (/-LRB-/punct/2 raw/JJ/amod/0 )/-RRB-/punct/2",
            "(NP (NP wax) (PRN -LRB- (ADJP raw) -RRB-))",
        ),
        (
            "A/DT/det/1 swarm/NN/nsubj/2 came/VBD/ROOT/2 of/IN/prep/1 bees/NNS/pobj/3",
            "(S (NP A swarm) (VP came (PP of (NP bees))))",
        ),
        ("at/IN/ROOT/0 noon/NN/pobj/0", "(FRAG (PP at (NP noon)))"),
    ],
)
def test_constructions(sentence, tree):
    assert convert(sentence) == tree


def test_any_dependency_tree_keeps_its_words_in_order():
    tags = "NN NN VB VBZ VBG MD JJ RB IN TO CC CD WP WRB UH , : . -LRB- -RRB- HYPH".split()  # noqa: SIM905
    relations = (  # noqa: SIM905
        "nsubj dobj pobj prep aux mark conj conj cc preconj det amod advmod ccomp relcl acl punct nummod case dep"
    ).split()
    chance = random.Random(0)
    for _ in range(5000):
        order = chance.sample(range(size := chance.randint(1, 9)), size)
        heads = {word: chance.choice(order[: max(rank, 1)]) for rank, word in enumerate(order)}
        tokens = [
            Token(f"w{word}", chance.choice(tags), "ROOT" if head == word else chance.choice(relations), head)
            for word, head in sorted(heads.items())
        ]
        (tree,) = read_trees(write_tree(phrase_structure(tokens)))
        assert tree.words() == [token.text for token in tokens], tokens

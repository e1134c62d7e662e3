import random

import llguidance
import pytest
import torch

from srllm.models.generation import Constraint, accepts
from srllm.structures.camr.checks import Lexicon, learn_lexicon, load_lexicon, ungrounded
from srllm.structures.camr.grammar import Grammars
from srllm.structures.camr.reader import read_camr, repair_camr
from srllm.structures.camr.writer import write_linear
from srllm.structures.graph_files import read_items
from tests.support.camr_corpus import GRAPHS

TOKENS = ["在", "王小明", "家", "的", "旧", "院子", "里", "洗", "了", "澡", "两", "象"]
LEXICON = Lexicon({"象": ("像-01",), "没": ("-",), "亲戚": ("kin",)}, {"在里": ("在里",)})
GRAMMAR = Grammars(LEXICON).lark(TOKENS)
BYTES = llguidance.LLTokenizer("byte")


@pytest.mark.parametrize("sentence", GRAPHS)
def test_a_corpus_is_accepted_with_its_own_lexicon(sentence):
    lexicon = learn_lexicon(read_camr(graph, text.split()) for text, graph in GRAPHS.items())
    assert accepts(Grammars(lexicon).lark(sentence.split()), GRAPHS[sentence])


@pytest.mark.parametrize(
    "node",
    [
        "x8",
        "(x5_x6 / 旧院子)",
        "(x8_x10 / 洗澡-01)",
        "(x8_x9_x10 / 洗澡-01)",
        "(x8_x9 / 洗-02)",
        "(x2_2_3 / 小明)",
        "(x2_3_x3 / 明家)",
        "(x11 / 2)",
        '(x11 / "2:00")',
        "(x12 / 像-03)",
        "(x3 / amr-unknown)",
        "(x3 / kin)",
        "(x13 / person)",
        "(x1004 / rate-entity-91)",
        "(x6 / 院子 :ralign (x1_x7 / 在里))",
        "(x3 / 家 :coref x6)",
        "(x3 / 家 :ralign (x1_x6_x7 / 在院子里))",
        "(x1_x2_3_x10 / 澡)",
        "(x20 / 王小明 :ralign (x4 / 的) :coref x2)",
    ],
)
def test_each_kind_of_node_is_accepted(node):
    assert accepts(GRAMMAR, f"(x8 / 洗-01 :arg0-of {node})")


@pytest.mark.parametrize(
    "text",
    [
        "(x3 / 房)",
        "(x3 / 院子)",
        "(x3 / house)",
        "(x3 / 2)",
        "(x12 / house)",
        "(x13 / 家)",
        "(x3_2 / 家)",
        "(x12_x13 / 象)",
        "(x8 / 洗 :arg0 (x20 / 李四 :coref x2))",
        "(x8 / 洗 :arg0 (x3 / 家 :ralign (x4 / 地)))",
        "(x8 / 洗 :arg0 (x3 / 家 :ralign (x20 / and)))",
        "(x8 / 洗 :ralign (x4 / 的))",
        "(x8 / 洗 :arg0 (x3 / 家)",
        "(x8 / 洗))",
        "(x8 / 洗 :arg0)",
        "Graph: (x8 / 洗)",
    ],
)
def test_what_is_invalid_or_ungrounded_is_refused(text):
    assert not accepts(GRAMMAR, text)


def test_without_a_lexicon_a_word_has_only_its_own_spelling_and_the_scheme_s_concepts():
    grammar = Grammars().lark(TOKENS)
    assert accepts(grammar, "(x12 / 象 :arg0 (x3 / person))")
    assert not accepts(grammar, "(x3 / kin)")
    assert not accepts(grammar, "(x12 / 像-01)")
    assert not accepts(grammar, "(x8 / 洗 :location (x6 / 院子 :ralign (x1_x7 / 在里)))")


@pytest.mark.parametrize("length", [1, 9, 10, 19, 99, 100])
def test_abstract_variables_start_just_past_the_sentence(length):
    grammar = Grammars(LEXICON).lark(["啊"] * length)
    numbers = [1, length, length + 1, length + 2, length + 10, 9999]
    assert [accepts(grammar, f"(x{number} / house)") for number in numbers] == [False, False, True, True, True, True]


def test_a_very_long_and_repetitive_sentence_still_has_a_grammar():
    grammar = Grammars(Lexicon({"看看看看": ("看-01",)})).lark(["看"] * 1000)
    assert accepts(grammar, "(x1000 / 看-01 :arg0 (x1001 / person))")


def wander(grammar, chance):
    """A random text of the grammar."""
    constraint, text = Constraint(BYTES, grammar), bytearray()
    while not constraint.allows(BYTES.eos_token):
        allowed = constraint.restrict(torch.zeros(BYTES.vocab_size)).isfinite().nonzero().flatten().tolist()
        preferred = [byte for byte in b")" * (len(text) > 150) + b" (\xe5\xe6\xe7" if byte in allowed]
        byte = preferred[0] if preferred and chance.random() < 0.6 else chance.choice(allowed)
        constraint.advance(byte)
        text.append(byte)
    return text.decode()


@pytest.mark.parametrize(
    "tokens",
    [
        TOKENS,
        ["猫"],
        ["(", "猫)", '"', "\\", "a/b", "", "x2", "3:4", "#", "纽 约", "-", "|", "`", "甲-1", "\x07", "𠮷"],
    ],
)
def test_whatever_the_grammar_allows_is_well_formed_and_grounded(tokens):
    chance, grammar = random.Random(0), Grammars(LEXICON).lark(tokens)
    for _ in range(40):
        text = wander(grammar, chance)
        reading = repair_camr(text, tokens)
        # No context-free grammar knows which variables have been defined.
        kinds = {repair.kind for repair in reading.repairs}
        assert kinds <= {"undefined-variable", "redefined-variable", "dangling-coref"}, text
        assert not ungrounded(reading.graph, LEXICON), text


@pytest.mark.slow
def test_most_gold_dev_graphs_are_accepted_with_the_training_lexicon(shared):
    folder = shared / "data" / "camr-little-prince"
    grammars = Grammars(load_lexicon(folder / "blj_train.txt"))
    graphs = [read_camr(item) for item in read_items(folder / "blj_dev.txt")]
    assert sum(accepts(grammars.lark(graph.tokens), write_linear(graph)) for graph in graphs) >= 0.93 * len(graphs)


@pytest.mark.parametrize("odd", ["\x7f", "\x01", "\\", "\x85"])
def test_a_control_character_among_the_tokens_leaves_the_grammar_usable(odd):
    assert accepts(Grammars().lark(["狗", odd, "叫"]), "(x3 / 叫-01 :arg0 (x1 / 狗))")

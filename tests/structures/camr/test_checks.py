import re

import pytest

from srllm.structures.brackets import without_sense
from srllm.structures.camr.checks import Lexicon, check_camr, is_chinese, load_lexicon
from srllm.structures.camr.reader import read_camr, repair_camr
from srllm.structures.camr.writer import write_linear
from srllm.structures.graph_files import read_items

TOKENS = ("三", "只", "猫", "在", "院子", "里", "闻了闻", "12", "条", "鱼", "，", "鱼", "不", "动")


@pytest.mark.parametrize(
    "text",
    [
        "(x7 / 闻-01 :arg0 (x3 / 猫 :quant (x1 / 3)) :location (x5 / 院子 :ralign (x4_x6 / 在里)))",
        "(x14 / 动-01 :polarity (x13 / -) :arg0 (x30 / 鱼) :mod (x31 / thing :quant (x8 / 12)))",
    ],
)
def test_a_good_graph_has_no_findings(text):
    assert check_camr(read_camr(text, TOKENS)).findings == ()


@pytest.mark.parametrize(
    ("text", "rule", "mended"),
    [
        ("(x5 / 园子)", "ungrounded", "(x5 / 院子)"),
        ("(x5 / 子院)", "ungrounded", "(x5 / 院子)"),
        ("(x3 / 狗 :mod (x30 / 狗 :coref x3))", "ungrounded", "(x3 / 猫 :mod (x30 / 猫 :coref x3))"),
        ("(x14 / 跑-03)", "ungrounded", "(x14 / 动-01)"),
        ("(x2 / 猫 :mod (x30 / thing :coref x2))", "wrong-anchor", "(x3 / 猫 :mod (x30 / thing :coref x3))"),
        ("(x5_9 / 院子)", "bad-anchor", "(x5 / 院子)"),
        (
            "(x3 / 猫 :mod (x5 / 院子 :ralign (x6 / 上)))",
            "ungrounded-word",
            "(x3 / 猫 :mod (x5 / 院子 :ralign (x6 / 里)))",
        ),
        (
            "(x3 / 猫 :mod (x5 / 院子 :ralign (x6 / 在)))",
            "ungrounded-word",
            "(x3 / 猫 :mod (x5 / 院子 :ralign (x4 / 在)))",
        ),
        ("(x3 / 猫 :mod (x5 / 院子 :ralign (x40 / 的)))", "ungrounded-word", "(x3 / 猫 :mod (x5 / 院子))"),
        ("(x3 / 猫 :mod x3)", "self-loop", "(x3 / 猫)"),
        ("(x3 / 猫 :coref x3)", "self-loop", "(x3 / 猫)"),
        ("(x3 / 猫 :mod (x5 / 院子) :mod x5)", "repeated-relation", "(x3 / 猫 :mod (x5 / 院子))"),
        (
            "1\tx0\troot\t-\t:top\t-\t-\tx3\t猫\t-\n1\tx14\t动\t-\t:arg0\t-\t-\tx12\t鱼\t-",
            "disconnected",
            "(x3 / 猫 :mod (x14 / 动 :arg0 (x12 / 鱼)))",
        ),
        ("(x30 / 狗)", "ungrounded", None),
        ("(x11 / 狗)", "ungrounded", None),
        ("(x9 / 鱼)", "wrong-anchor", None),
        ("(x8 / 21)", "number", None),
        ("(x30 / x31)", "missing-concept", None),
    ],
)
def test_rules(text, rule, mended):
    graph = read_camr(text, TOKENS)
    checked = check_camr(graph)
    assert [(finding.rule, finding.settled) for finding in checked.findings] == [(rule, mended is not None)]
    assert write_linear(checked.graph) == (mended or write_linear(graph))


def test_the_lexicon_excuses_a_known_spelling_and_supplies_the_fix():
    lexicon = Lexicon({"院子": ("庭院",), "动": ("动", "动-02")})
    checked = check_camr(read_camr("(x14 / 跑-01 :location (x5 / 庭院))", TOKENS), lexicon)
    assert write_linear(checked.graph) == "(x14 / 动-02 :location (x5 / 庭院))"


def test_the_papers_hallucinations_are_mended(shared):
    appendix = (shared / "papers/camr.txt").read_text(encoding="utf-8").rpartition("Appendix C. Examples")[2]
    examples = re.findall(r"\[sentence\]:(.*)\s+\[CAMR\]:(.*)\s+\[Detect\]:.*\s+\[Correct\]:(.*)", appendix)
    changed = 0
    for sentence, *fragments in examples:
        words = dict(re.findall(r"x(\d+)_(\S+)", sentence.replace("...", " ")))
        tokens = [words.get(str(number), "？") for number in range(1, max(map(int, words)) + 1)]
        wrong, right = (repair_camr(text.replace("...", " "), tokens).graph for text in fragments)
        mended = check_camr(wrong).graph
        assert [(node.id, without_sense(node.concept)) for node in mended.nodes] == [
            (node.id, without_sense(node.concept)) for node in right.nodes
        ]
        changed += mended != wrong
    assert (len(examples), changed) == (8, 7)


@pytest.mark.parametrize(("with_lexicon", "ceiling"), [(False, 0.015), (True, 0.01)])
def test_gold_graphs_are_mostly_left_alone(shared, with_lexicon, ceiling):
    corpus = shared / "data/camr-little-prince"
    lexicon = load_lexicon(corpus / "blj_train.txt") if with_lexicon else None
    changed = []
    for graph in map(read_camr, read_items(corpus / "blj_dev.txt")):
        kept = set(check_camr(graph, lexicon).graph.nodes)
        changed += [node not in kept for node in graph.nodes if is_chinese(node.concept)]
    assert sum(changed) / len(changed) < ceiling

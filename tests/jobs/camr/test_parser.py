import shutil

import pytest

from srllm.core.writing import write_record
from srllm.jobs.camr.parser import CamrParserConfig, default_instruction, open_parser, read_reply
from srllm.models.base import Reply
from srllm.structures.camr.checks import Lexicon, save_lexicon, ungrounded
from srllm.structures.camr.writer import write_linear
from tests.support.camr_corpus import GRAPHS, write_corpus
from tests.support.stand_in import in_turn, stand_in

SENTENCES = [sentence.split() for sentence in GRAPHS]


def opened(model, **settings):
    return open_parser(CamrParserConfig(model=model, **settings))


def gold(call):
    return GRAPHS[" ".join(token.partition("_")[2] for token in call.text.split())]


def test_each_sentence_has_its_result_and_none_is_asked_twice():
    with stand_in(gold) as server:
        done = []
        parses = opened(server.spec).parse([SENTENCES[3], [], *SENTENCES], done.append)
        assert opened(server.spec).parse(SENTENCES) == parses[2:]
    assert [parse.graph and write_linear(parse.graph) for parse in parses] == [
        GRAPHS["船 象 叶子"],
        None,
        *GRAPHS.values(),
    ]
    assert parses[1].problem == "the sentence is empty."
    assert (sum(done), len(server.calls)) == (8, 6)


def test_a_server_gets_the_grammar_only_when_asked():
    with stand_in(in_turn("(x1 / 猫)")) as server:
        opened(server.spec).parse([["猫"]])
        assert "structured_outputs" not in server.calls[0].body
        opened(server.spec, grammar=True).parse([["猫"]])
        assert "x1 / 猫" in server.calls[-1].body["structured_outputs"]["grammar"]


@pytest.mark.parametrize(
    ("reply", "graph", "repairs"),
    [
        (Reply("Here: (x2 / 睡 :arg0 (x1 / 小猫))"), "(x2 / 睡 :arg0 (x1 / 小猫))", ["chatter"]),
        (Reply("(x2 / 睡 :arg0 (x1 / 小\ufffd", "length"), "(x2 / 睡)", ["cut-off"]),
        (Reply("(x2 / 睡 :arg0 (x1 / 小猫)", "length"), "(x2 / 睡 :arg0 (x1 / 小猫))", ["cut-off"]),
    ],
)
def test_a_reply_is_repaired_and_keeps_no_half_concept(reply, graph, repairs):
    parse = read_reply(reply, ["小猫", "睡"])
    assert (write_linear(parse.graph), [repair.kind for repair in parse.repairs]) == (graph, repairs)
    assert parse.output == reply.text


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (Reply("(x2 / ", "length"), "cut off"),
        (Reply("", "failed", error="timed out"), "timed out"),
        (Reply(""), "missing"),
    ],
)
def test_a_reply_without_a_graph_says_why(reply, problem):
    parse = read_reply(reply, ["小猫", "睡"])
    assert parse.graph is None
    assert problem in parse.problem


def test_a_checkpoint_s_own_instruction_and_lexicon_hold_unless_others_are_given(tiny, tmp_path):
    plain = opened(tiny())
    assert (plain.instruction, plain.lexicon, plain.grammar) == (default_instruction(), None, True)
    folder = shutil.copytree(tiny(), tmp_path / "model")
    write_record(folder / "srllm.json", {"tasks": {"parse_camr": {"instruction": "解析"}}})
    save_lexicon(lexicon := Lexicon({"俺": ("我",)}), folder / "lexicon.json")
    own = opened(str(folder))
    assert (own.instruction, own.lexicon) == ("解析", lexicon)
    other = opened(str(folder), instruction="Parse.", lexicon=write_corpus(tmp_path / "corpus.txt"))
    assert (other.instruction, other.lexicon.concepts["象"]) == ("Parse.", ("像-01",))


@pytest.mark.parametrize("temperature", [0, 1])
@pytest.mark.parametrize("family", ["llama", "qwen3"])
def test_an_untrained_model_writes_only_grounded_graphs_under_the_grammar(tiny, tmp_path, family, temperature):
    decoding = {"max_new_tokens": 120, "temperature": temperature}
    parser = opened(tiny(family), lexicon=write_corpus(tmp_path / "corpus.txt"), decoding=decoding)
    for parse in parser.parse(SENTENCES):
        assert parse.graph, parse
        assert not ungrounded(parse.graph, parser.lexicon)

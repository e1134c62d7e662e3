import penman
import pytest

import srllm
from srllm.jobs.simplify import simplifier
from tests.support.cards import check_examples
from tests.support.simplifying import GRAPH, SENTENCE, SHORT
from tests.support.stand_in import stand_in

pytest.importorskip("en_core_web_sm")

MILL = "The mill closed, but the town grew."


def test_results_line_up_with_the_texts():
    split, missing, short = srllm.simplify(iter([MILL, None, "Owls  hunt."]), method="syntax")
    assert (split.sentences, split.flags) == (("The mill closed.", "But the town grew."), ())
    assert (missing.text, short.text, short.flags, short.problem) == ("", "Owls  hunt.", ("unsplit",), None)
    assert srllm.simplify(MILL, "syntax") == split and srllm.simplify([], "syntax") == []


def test_syntax_says_that_a_text_is_not_english():
    with pytest.warns(srllm.SrllmWarning, match="English"):
        result = srllm.simplify("Die Mühle wurde geschlossen, aber die Stadt ist trotzdem weiter gewachsen.", "syntax")
    assert (result.text, result.flags) == (result.source, ("unparsed",))


def test_graphs_need_no_parser():
    graph = f"# ::snt {SENTENCE}\n{GRAPH}"
    written, decoded = srllm.simplify([graph, penman.decode(graph)], realiser="copy")
    assert written.sentences == decoded.sentences == ("Tyto hunts mice.", "Tyto woke and hooted at dusk.")


def test_the_guard_gives_back_the_source_unless_it_is_off():
    with stand_in(lambda call: f"{' '.join(SHORT)} Tyto swam in the shallow lake.") as server:
        options = {"method": "vanilla", "model": "chat", "server": server.url}
        with pytest.warns(srllm.SrllmWarning, match=r"texts\[0\]: the source has nothing of 'swam'"):
            guarded = srllm.simplify(SENTENCE, **options)
        kept = srllm.simplify(SENTENCE, guard=False, **options)
    assert (guarded.text, guarded.flags, guarded.rejected) == (SENTENCE, ("content_invented",), kept.sentences)
    assert (kept.sentences[:3], kept.flags, kept.problem) == (SHORT, ("content_invented",), None)


def test_an_entailment_model_s_doubt_is_a_fault(monkeypatch):
    class Doubting:
        def __init__(self, name):
            self.fingerprint = name

        def doubts(self, pairs):
            return ["it says less." if "mill" in source else None for source, _ in pairs]

    monkeypatch.setattr(simplifier, "Entailment", Doubting)
    with pytest.warns(srllm.SrllmWarning, match="it says less"):
        doubted, sound = srllm.simplify([MILL, MILL.replace("mill", "mine")], "syntax", entailment="judge")
    assert (doubted.text, doubted.flags, len(sound.sentences)) == (MILL, ("not_entailed",), 2)


def test_a_warning_has_no_advice_that_was_meant_for_the_model():
    with stand_in(lambda call: "(z / zebra)") as server, pytest.warns(srllm.SrllmWarning):
        result = srllm.simplify(SENTENCE, realiser="copy", model="chat", server=server.url)
    assert result.problem == "it has no graph: the reply shares no word with the text."


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([MILL], {"method": "syntax", "parser": "p"}, "`parser` has nothing to do"),
        ([MILL], {"method": "syntax", "model": "m"}, "`model` has nothing to do"),
        ([MILL], {"method": "syntax", "realiser": "copy"}, "`realiser` is only for `method='amrs3'`"),
        ([MILL], {"realiser": "copy", "generator": "g"}, "needs no `generator`"),
        ([MILL], {"realiser": "paste"}, "`realiser`: .*'copy'"),
        ([MILL], {"realizer": "copy"}, "Did you mean 'realiser'"),
        ([MILL], {"method": "vanilla"}, "Add `model`"),
        ([MILL, 3], {"method": "syntax"}, r"texts\[1\] must be a string"),
        ([GRAPH], {"realiser": "copy"}, r"texts\[0\]: the graph has no sentence"),
        ([f"# ::snt {SENTENCE}\n{GRAPH}", MILL], {"realiser": "copy"}, r"texts\[1\] is a text among graphs"),
    ],
)
def test_a_mistake_names_the_argument(texts, options, message):
    with pytest.raises(srllm.InputError, match=message):
        srllm.simplify(texts, **options)


def test_the_manual_s_first_example():
    check_examples("docs/guides/simplify.md")

import pytest

from srllm.jobs.camr.agents import DETECTORS, agent_prompt, corrected_graph, reported_faults
from srllm.models.base import Reply
from srllm.structures.camr.checks import check_camr
from srllm.structures.camr.reader import read_camr
from srllm.structures.items import read_tokens

GRAPH = "(x2 / 睡-01 :arg0 (x1 / 猫))"


@pytest.mark.parametrize(
    ("text", "faults"),
    [
        ("VERDICT: PASS", []),
        ("All is well.\n\n**Verdict:** Passed.", []),
        ("VERDICT：`PASS`", []),
        ("At first, VERDICT: FAIL. But no.\nVERDICT: PASS", []),
        ("VERDICT: FAIL, x1 is wrong.\n- So is x2.", ["x1 is wrong. - So is x2."]),
        ("x1 is wrong.\n**VERDICT: FAIL**", ["x1 is wrong."]),
        ("VERDICT: FAIL概念不对", ["概念不对"]),
        ("VERDICT: FAIL", ["The graph has a fault."]),
        ("It would pass.", None),
        ("VERDICT: passable", None),
        ("", None),
    ],
)
def test_verdicts(text, faults):
    assert reported_faults(Reply(text)) == faults


@pytest.mark.parametrize(
    ("text", "graph"),
    [
        (f"GRAPH: {GRAPH}", GRAPH),
        (f"Graph: (x1 / 狗)\nThat is wrong.\n**GRAPH:**\n```lisp\n{GRAPH}\n```\nI mended it (I hope).", GRAPH),
        (f"GRAPH: `{GRAPH}`. Done (at last).", GRAPH),
        (f"GRAPH: {GRAPH[:-1]}", GRAPH[:-1]),
        (GRAPH, GRAPH),
        (f"```\n{GRAPH}\n```", GRAPH),
        ("(x1 / 狗) should be (x1 / 猫).", None),
        ("```\n(x1 / 狗)\n```\nshould be 猫.", None),
        ("I would write (x1 / 猫).", None),
        ("GRAPH: unchanged", None),
        ("", None),
    ],
)
def test_corrections(text, graph):
    assert corrected_graph(Reply(text)) == graph


def examples(agent):
    messages = [message["content"] for message in agent_prompt(agent, "x1_猫", "(x1 / 猫)", [])[1:-1]]
    for question, reply in zip(messages[::2], messages[1::2], strict=True):
        sentence, graph = (line.partition(": ")[2] for line in question.splitlines()[:2])
        yield read_tokens(sentence), graph, Reply(reply)


def is_sound(graph, tokens):
    return not check_camr(read_camr(graph, tokens)).findings


@pytest.mark.parametrize("agent", DETECTORS)
def test_a_detector_s_examples_give_both_verdicts_and_pass_only_sound_graphs(agent):
    verdicts = [(reported_faults(reply), graph, tokens) for tokens, graph, reply in examples(agent)]
    assert [len(faults) for faults, _, _ in verdicts] == [0, 1, 1]
    assert all(is_sound(graph, tokens) for faults, graph, tokens in verdicts if not faults)


def test_the_corrector_s_examples_end_in_sound_graphs():
    assert [is_sound(corrected_graph(reply), tokens) for tokens, _, reply in examples("corrector")] == [True, True]

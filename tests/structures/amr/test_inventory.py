from collections import Counter

import pytest

from srllm.structures.amr.codec import read_amr
from srllm.structures.amr.frames import Argument, load_frames
from srllm.structures.amr.inventory import amr_findings, camr_findings
from srllm.structures.camr.reader import read_camr, repair_camr
from srllm.structures.graph_files import read_items

FRAMES = {name: dict.fromkeys(["arg0", "arg1"], Argument("", "")) for name in ("sleep-01", "sleep-02")}


def problems(graph, frames=None):
    return [f"{finding.rule}: {finding.problem}" for finding in amr_findings(read_amr(graph), frames)]


def test_roles_are_checked_without_frames():
    graph = "(s / sleep-99 :ARG0 (o / owl) :ARG0 (b / bat) :ARG9 (n / night) :banana (t / tree :locaton-of o))"
    assert problems(graph) == [
        "unknown-role: s has :banana, which is no role of AMR",
        "unknown-role: t has :locaton-of, which is no role of AMR; the nearest is :location-of",
        "repeated-argument: s / sleep-99 has more than one :ARG0: o and b",
        "unknown-argument: s / sleep-99 has :ARG9, but frames end at :ARG6",
    ]


def test_frames_know_senses_and_arguments():
    assert problems("(s / sleep-99 :ARG0 (o / owl :ARG3-of (s2 / sleep-01)))", FRAMES) == [
        "unknown-frame: s / sleep-99 is not in PropBank, which has sleep-01 and sleep-02",
        "unknown-argument: s2 / sleep-01 has :ARG3, but takes :ARG0 and :ARG1",
    ]


def test_an_argument_is_repeated_wherever_it_is_written():
    (problem,) = problems("(o / owl :ARG0-of (s / sleep-01 :ARG0 (b / bat)))")
    assert problem.endswith("more than one :ARG0: o and b")


@pytest.mark.parametrize(
    "edges",
    [
        ":consist-of (a / air) :consist-of-of (b / bed) :prep-on-behalf-of (c / crew) :part-of (d / day)",
        ':ARG0~e.1 (o / owl~e.0) :ARG0 o :wiki - :mod (a / ash) :mod (b / bed) :op12 "x"',
        ":ARG1 (d / doze-00 :ARG3 (p / publication :snt2 s))",
    ],
)
def test_what_amr_allows_is_no_finding(edges):
    assert problems(f"(s / sleep-01 {edges})", FRAMES) == []


def test_each_scheme_has_its_own_roles():
    graph = "(x2 / 睡-01 :arg0 (x1 / 猫) :aspect (x3 / 了) :prep-in (x9 / thing))"
    (finding,) = camr_findings(read_camr(graph, ("猫", "睡", "了")))
    assert (finding.problem, finding.settled) == ("x2 has :prep-in, which is no role of CAMR", False)
    assert problems(graph) == ["unknown-role: x2 has :aspect, which is no role of AMR"]


def test_gold_corpora_have_few_findings(shared):
    frames = load_frames(shared / "data/propbank/propbank-frames.tar.gz")
    english = [item for file in (shared / "data/amr-little-prince").glob("amr-*") for item in read_items(file)]
    found = Counter(rule for item in english for rule in {one.rule for one in amr_findings(read_amr(item), frames)})
    assert found == {"unknown-frame": 8, "repeated-argument": 5, "unknown-argument": 1}
    chinese = [item for file in (shared / "data/camr-little-prince").glob("blj*") for item in read_items(file)]
    found = Counter(rule for item in chinese for rule in {one.rule for one in camr_findings(repair_camr(item).graph)})
    assert found == {"repeated-argument": 13}

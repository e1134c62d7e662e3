import pytest

from srllm.core.errors import ModelError
from srllm.jobs.camr.agents import Agents, AgentsConfig, ReviewOutcome
from srllm.jobs.camr.parser import checked_draft
from srllm.structures.camr.reader import repair_camr
from tests.support.agents import FAIL, PASS, cast, graph_in, part_of
from tests.support.stand_in import Response, completion, in_turn, stand_in

TOKENS = ("小猫", "追", "蝴蝶")
GOOD = "(x2 / 追-01 :arg0 (x1 / 小猫) :arg1 (x3 / 蝴蝶))"
BARE = "(x2 / 追-01 :arg0 (x1 / 小猫))"
SWAPPED = "(x2 / 追-01 :arg1 (x1 / 小猫) :arg0 (x3 / 蝴蝶))"
#: No rule can tell what the abstract node should have been.
UNSETTLED = "(x2 / 追-01 :arg0 (x1 / 小猫) :arg1 (x9 / 老鼠))"
MENDABLE = "(x2 / 追-01 :arg0 (x1 / 小狗) :arg1 (x3 / 蝴蝶))"
REFUSAL = "I cannot parse this."
BAD_REQUEST = Response('{"error": {"message": "no"}}', 400)


def draft(text, tokens=TOKENS):
    return checked_draft(text, repair_camr(text, tokens), tokens, None)


def review(answer, *texts, **settings):
    with stand_in(answer) as server:
        config = AgentsConfig(model=server.spec | {"retries": 0}, **{"graphs": "all"} | settings)
        return Agents(config).review([draft(text) for text in texts]), server.calls


def passing(*graphs):
    return lambda call: PASS if graph_in(call) in graphs else FAIL


ENDINGS = [
    (ReviewOutcome.PASSED, cast(), UNSETTLED, 2),
    (ReviewOutcome.CORRECTED, cast(words=passing(GOOD), corrector=f"GRAPH: {GOOD}"), GOOD, 5),
    (ReviewOutcome.CORRECTED, cast(form=passing(GOOD), corrector=f"GRAPH: {GOOD}"), GOOD, 5),
    (
        ReviewOutcome.ROUND_LIMIT,
        cast(form=FAIL, corrector=in_turn(*(f"GRAPH: {g}" for g in (BARE, SWAPPED, GOOD)))),
        GOOD,
        9,
    ),
    (ReviewOutcome.UNCHANGED, cast(words=FAIL, corrector=f"It is right.\nGRAPH: {UNSETTLED}"), UNSETTLED, 3),
    (ReviewOutcome.WORSE, cast(words=FAIL, corrector=f"GRAPH: {UNSETTLED.replace('小猫', '小狗')}"), UNSETTLED, 3),
    (ReviewOutcome.WORSE, cast(words=FAIL, corrector=f"GRAPH: {UNSETTLED[:-1]}"), UNSETTLED, 3),
    (ReviewOutcome.UNREADABLE_VERDICT, cast(form="Looks fine to me.", words=FAIL), UNSETTLED, 2),
    (ReviewOutcome.UNREADABLE_VERDICT, cast(words=completion(PASS, "length")), UNSETTLED, 2),
    (ReviewOutcome.UNREADABLE_CORRECTION, cast(words=FAIL, corrector="Write (x3 / 蝴蝶) there."), UNSETTLED, 3),
    (ReviewOutcome.UNREADABLE_CORRECTION, cast(words=FAIL, corrector="GRAPH: (c / chase-01)"), UNSETTLED, 3),
    (
        ReviewOutcome.UNREADABLE_CORRECTION,
        cast(words=FAIL, corrector=completion(f"GRAPH: {BARE}", "length")),
        UNSETTLED,
        3,
    ),
    (ReviewOutcome.NO_REPLY, cast(form=BAD_REQUEST), UNSETTLED, 2),
    (ReviewOutcome.NO_REPLY, cast(words=FAIL, corrector=BAD_REQUEST), UNSETTLED, 3),
]


@pytest.mark.parametrize(("outcome", "answer", "graph", "turns"), ENDINGS, ids=[ending[0] for ending in ENDINGS])
def test_each_way_in_which_the_loop_ends(outcome, answer, graph, turns):
    (result,), _ = review(answer, UNSETTLED)
    assert (result.outcome, result.after.text, len(result.turns)) == (outcome, graph, turns)
    assert result.after.graph == draft(graph).graph
    assert result.before == draft(UNSETTLED)


def test_no_outcome_is_left_untested():
    assert {ending[0] for ending in ENDINGS} == set(ReviewOutcome)


def test_a_bad_correction_keeps_the_good_one_of_the_round_before():
    (result,), _ = review(cast(form=FAIL, corrector=in_turn(f"GRAPH: {BARE}", f"GRAPH: {MENDABLE}")), UNSETTLED)
    assert (result.outcome, result.after.text) == (ReviewOutcome.WORSE, BARE)


def test_a_correction_with_as_many_findings_is_taken_and_mended_by_rule():
    (result,), _ = review(cast(words=FAIL, corrector=f"GRAPH: {MENDABLE}"), UNSETTLED, rounds=1)
    assert (result.outcome, result.after.text) == (ReviewOutcome.ROUND_LIMIT, GOOD)


def test_by_default_the_agents_take_only_what_rules_cannot_settle():
    answer = cast(corrector=f"GRAPH: {GOOD}")
    results, _ = review(answer, GOOD, MENDABLE, GOOD[:-2], UNSETTLED, REFUSAL, "", graphs="unsettled")
    assert [result and result.outcome for result in results] == [None, None, None, "passed", "corrected", None]
    assert AgentsConfig(model="any/model").graphs == "unsettled"


def test_unreadable_output_goes_straight_to_the_corrector_with_the_reason():
    (result,), calls = review(cast(corrector=f"GRAPH: {GOOD}"), REFUSAL)
    assert [part_of(call) for call in calls] == ["corrector", "form", "words"]
    assert graph_in(calls[0]) == REFUSAL
    assert "holds no graph" in calls[0].text
    assert result.after.text == GOOD


def test_a_copy_of_the_prompt_s_example_is_no_graph_for_the_sentence():
    (result,), _ = review(cast(corrector=lambda call: call.body["messages"][2]["content"]), REFUSAL)
    assert (result.outcome, result.after.graph) == (ReviewOutcome.WORSE, None)


def test_the_corrector_hears_the_rules_and_both_detectors():
    answer = cast(form="VERDICT: FAIL. A role is odd.", words="VERDICT: FAIL. No mouse.", corrector=f"GRAPH: {GOOD}")
    _, calls = review(answer, UNSETTLED, rounds=1)
    assert calls[-1].text.splitlines() == [
        "Sentence: x1_小猫 x2_追 x3_蝴蝶",
        f"Graph: {UNSETTLED}",
        "Report: The rule-based checker says: x9 / 老鼠 is not in the sentence.",
        "Report: A role is odd.",
        "Report: No mouse.",
    ]


def test_a_detector_hears_nothing_of_the_round_before():
    _, calls = review(cast(words=passing(GOOD), corrector=f"GRAPH: {GOOD}"), UNSETTLED)
    assert [call.text for call in calls[3:]] == [f"Sentence: x1_小猫 x2_追 x3_蝴蝶\nGraph: {GOOD}"] * 2


def test_graphs_advance_together_and_keep_their_places():
    answer = cast(
        form=passing(GOOD, BARE), corrector=lambda call: f"GRAPH: {BARE}" if "老鼠" in call.text else "No idea."
    )
    results, calls = review(answer, SWAPPED, GOOD, UNSETTLED)
    assert [part_of(call) for call in calls] == ["form"] * 3 + ["words"] * 3 + ["corrector"] * 2 + ["form", "words"]
    assert [(result.outcome, result.after.text) for result in results] == [
        ("unreadable_correction", SWAPPED),
        ("passed", GOOD),
        ("corrected", BARE),
    ]


def test_a_second_review_asks_nothing_and_has_the_same_transcript():
    with stand_in(cast(words=passing(GOOD), corrector=f"GRAPH: {GOOD}")) as server:
        first, second = (Agents(AgentsConfig(model=server.spec)).review([draft(UNSETTLED)])[0] for _ in range(2))
    assert len(server.calls) == 5
    assert first.transcript() == second.transcript()
    assert [(turn["round"], turn["agent"], turn["reply"]) for turn in first.transcript()["turns"]] == [
        (1, "error_detector", PASS),
        (1, "hallucination_detector", FAIL),
        (1, "corrector", f"GRAPH: {GOOD}"),
        (2, "error_detector", PASS),
        (2, "hallucination_detector", PASS),
    ]


def test_a_server_that_is_down_is_an_error_and_not_an_outcome():
    with pytest.raises(ModelError, match="not answering"):
        review(in_turn(Response("", 503)), UNSETTLED)


def test_a_local_model_whose_context_is_too_short_leaves_the_graph(tiny):
    config = AgentsConfig(model=str(tiny(max_position_embeddings=64)))
    (result,) = Agents(config).review([draft(UNSETTLED)])
    assert (result.outcome, result.after.text) == (ReviewOutcome.NO_REPLY, UNSETTLED)
    assert "context" in result.transcript()["turns"][0]["error"]


def test_a_correction_that_deletes_most_of_the_graph_is_worse():
    (result,), _ = review(cast(words=FAIL, corrector="GRAPH: (x2 / 追-01)"), GOOD)
    assert (result.outcome, result.after.text) == (ReviewOutcome.WORSE, GOOD)

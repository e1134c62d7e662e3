import pytest

from srllm.core.errors import InputError, ModelError
from srllm.jobs.simplify.results import METHODS, PROMPTS, SimplifierConfig, entities, predicates
from srllm.jobs.simplify.simplifier import Simplifier
from srllm.models.base import Decoding, NoModel, Reply
from srllm.parsing.parser import Parse
from srllm.structures.amr.codec import read_amr
from tests.support.simplifying import GRAPH, SENTENCE, SHORT, SUBGRAPHS, owl_model, trace
from tests.support.stand_in import Response, completion, stand_in

NOWHERE = "./no/such/folder"


class Scripted:
    fingerprint = "scripted"

    def __init__(self, reply):
        self.reply, self.requests = Reply(reply) if isinstance(reply, str) else reply, []

    def generate(self, requests, decoding, on_reply):
        self.requests += requests
        for position in range(len(requests)):
            on_reply(position, self.reply)
        return [self.reply] * len(requests)


def prompted(method, reply, graph=GRAPH):
    model = Scripted(reply)
    (result,) = Simplifier(method, SimplifierConfig(), model, has_graphs=True).simplify(
        [SENTENCE], graphs=[Parse(graph)]
    )
    return result, model


def amrs3(sentences=(SENTENCE,), advance=lambda count: None, rules=None, **wordings):
    with stand_in(owl_model(**wordings)) as server:
        config = SimplifierConfig(parser=server.spec, generator=server.spec, **rules or {})
        return Simplifier("amrs3", config).simplify(sentences, advance)


def test_amrs3_keeps_every_sentence_in_its_place():
    counts = []
    refused, first, blank, second = amrs3(["Rain fell hard today.", SENTENCE, " ", SENTENCE], counts.append)
    assert first == second
    assert (first.text, first.sentences, first.flags, first.graph) == (" ".join(SHORT), SHORT, (), GRAPH)
    assert [(part.graph, part.text) for part in first.subgraphs] == list(zip(SUBGRAPHS, SHORT, strict=True))
    assert (refused.text, refused.flags) == ("Rain fell hard today.", ("unparsed",))
    assert (blank.text, blank.problem, blank.flags) == (" ", None, ())
    assert sum(counts) == 4


@pytest.mark.parametrize("sentences", [[], [""], ["Rain fell hard today."] * 3])
def test_progress_adds_up_when_nothing_is_left_to_word(sentences):
    counts = []
    assert [result.text for result in amrs3(sentences, counts.append)] == sentences
    assert sum(counts) == len(sentences)


@pytest.mark.parametrize(
    ("reply", "flag"),
    [
        (completion("ENTITY1 hunts", "length"), "unrealised"),
        ("...", "unrealised"),
        ("ENTITY1 ate ENTITY7.", "name_invented"),
    ],
)
def test_one_failed_subgraph_leaves_the_sentence_unchanged(reply, flag):
    (result,) = amrs3(hunt=reply)
    assert (result.text, result.sentences) == (SENTENCE, ())
    assert flag in result.flags
    assert result.problem.startswith("subgraph 2 of 3")
    assert result.subgraphs[0].text == SHORT[0]


def test_a_dropped_name_is_reported_and_the_sentences_stay():
    (result,) = amrs3(hunt="it hunts mice")
    assert (result.sentences[1], result.problem) == ("It hunts mice.", None)
    assert (result.flags, result.dropped) == (("name_dropped",), ("Tyto",))


def test_a_generator_s_tokenised_text_is_joined_up():
    assert amrs3(hunt="ENTITY1 hunts mice .")[0].sentences == SHORT


@pytest.mark.parametrize(
    ("reply", "flags"), [("Tyto woke.", ("negation_dropped", "unsplit")), ("Tyto never woke.", ("unsplit",))]
)
def test_a_lost_negation_is_flagged(reply, flags):
    (result,) = Simplifier("vanilla", SimplifierConfig(), Scripted(reply)).simplify(["Tyto didn't wake."])
    assert (result.text, result.flags) == (reply, flags)


def test_a_generator_s_remark_is_left_out_and_flagged():
    (result,) = amrs3(hunt="ENTITY1 hunts mice.\n\nThat is what the graph says.")
    assert (result.sentences, result.flags) == (SHORT, ("trimmed",))


@pytest.mark.parametrize(("lost", "flag"), [(SENTENCE, "unparsed"), ("(h / hunt-01", "unrealised")])
def test_a_request_that_failed_is_told_from_a_bad_reply(lost, flag):
    with stand_in(lambda call: Response("{}", 500) if call.text.startswith(lost) else owl_model()(call)) as server:
        spec = server.spec | {"retries": 0}
        (result,) = Simplifier("amrs3", SimplifierConfig(parser=spec, generator=spec)).simplify([SENTENCE])
    assert (result.text, result.flags) == (SENTENCE, (flag, "failed"))


def test_the_rules_reach_the_split():
    (result,) = amrs3(rules={"rule3": False})
    assert result.sentences == (SHORT[0], SHORT[2])


@pytest.mark.parametrize(
    ("method", "shown"),
    [
        ("amr", GRAPH),
        ("subgraphs", "\n".join(SUBGRAPHS)),
        ("entities", 'the owl "Tyto", "mouse", "dusk"'),
        ("predicates", "wake, hunt, hoot"),
    ],
)
def test_each_prompt_shows_its_own_aid_alone(method, shown):
    for other in ("vanilla", "amr", "subgraphs", "entities", "predicates"):
        result, model = prompted(other, " ".join(SHORT))
        (message,) = model.requests[0].messages
        assert SENTENCE in message["content"]
        assert (shown in message["content"]) == (other == method)
        assert (result.sentences, result.flags, result.checks) == (SHORT, (), None)


def test_entities_and_predicates_are_listed_once_and_without_links():
    tree = read_amr(
        '(a / and :op1 (m / move-01 :ARG1 (t / they) :ARG2 (c / city :name (n / name :op1 "Port" :op2 "Vell"))'
        " :time (a2 / after :op1 (d / date-entity :year 1962))) :op2 (m2 / move-01 :ARG1 (b / boat :mod (l / little))))"
    )
    assert predicates(tree) == ["move"]
    assert entities(tree) == ['"they"', 'the city "Port Vell"', 'the date "1962"', '"little boat"']


def test_the_graphs_of_several_sentences_are_joined():
    result, _ = prompted("subgraphs", SHORT[0], "(w / wake-01 :ARG1 (o / owl))\n(h / hunt-01 :ARG1 (m / mouse))")
    assert ["mouse" in part.graph for part in result.subgraphs] == [False, True]


@pytest.mark.parametrize(("reply", "follows"), [(trace(), 1), (trace(output=False), 0), (" ".join(SHORT), 0)])
def test_amrcoc_gives_its_output_or_else_what_it_printed(reply, follows):
    result, model = prompted("amrcoc", reply)
    assert GRAPH in model.requests[0].messages[-1]["content"]
    assert (result.sentences, result.reply, result.checks["follows_algorithm"]) == (SHORT, reply, follows)


@pytest.mark.parametrize(
    ("reply", "problem", "is_checked"),
    [
        (Reply(trace(), "length"), "cut off at 1024 tokens", True),
        (Reply(""), "holds no sentence", True),
        (Reply("I cannot help with that."), "shares no word", True),
        (Reply("Marit Solberg woke at dusk."), "copies the example", True),
        (Reply("", "overlong", prompt_tokens=9000), "does not fit", False),
        (Reply("", "failed", error="HTTP 500"), "HTTP 500", False),
    ],
)
def test_an_unusable_reply_leaves_the_sentence_unchanged(reply, problem, is_checked):
    result, _ = prompted("amrcoc", reply)
    assert (result.text, result.flags) == (SENTENCE, ("unanswered", "failed") if reply.error else ("unanswered",))
    assert problem in result.problem
    assert (result.checks is not None) == is_checked


def test_a_mended_graph_is_flagged():
    simplifier = Simplifier("amr", SimplifierConfig(), Scripted(f"Sure! {' '.join(SHORT)}"), has_graphs=True)
    (result,) = simplifier.simplify([SENTENCE], graphs=[Parse(GRAPH, repaired=True)])
    assert (result.sentences, result.flags) == (SHORT, ("repaired", "trimmed"))


def test_a_sentence_without_a_graph_is_not_sent():
    result, model = prompted("amr", SHORT[0], None)
    assert (result.text, result.flags, model.requests) == (SENTENCE, ("unparsed",), [])


def test_only_the_models_that_a_method_needs_are_opened():
    config = SimplifierConfig(parser=NOWHERE, generator=NOWHERE)
    assert Simplifier("vanilla", config, Scripted(SHORT[0])).simplify([SENTENCE])[0].text == SHORT[0]
    with stand_in(owl_model()) as server:
        config = SimplifierConfig(parser=server.spec, generator=NOWHERE)
        assert Simplifier("amr", config, Scripted(SHORT[0])).simplify([SENTENCE])[0].graph == GRAPH


@pytest.mark.parametrize("model", [None, NoModel()])
def test_a_prompt_needs_a_model(model):
    with pytest.raises(InputError, match="prompts a chat model"):
        Simplifier("vanilla", SimplifierConfig(), model)


def test_a_missing_key_is_found_before_any_work(monkeypatch):
    monkeypatch.delenv("OWL_KEY", raising=False)
    with stand_in(owl_model()) as server, pytest.raises(ModelError, match="OWL_KEY"):
        Simplifier("amrs3", SimplifierConfig(parser=server.spec, generator=server.spec | {"api_key_env": "OWL_KEY"}))


def test_the_fingerprint_follows_just_the_settings_in_use():
    with stand_in(owl_model()) as server:
        usual = {"parser": server.spec, "generator": server.spec}

    def changed(*arguments, **settings):
        def fingerprint(method, config, *more):
            return Simplifier(method, SimplifierConfig(**config), Scripted(""), *more).fingerprint

        return {name for name in METHODS if fingerprint(name, usual) != fingerprint(name, usual | settings, *arguments)}

    other = server.spec | {"name": "other"}
    assert changed() == set()
    assert changed(sigma=1) == {"amrs3", "subgraphs", "amrcoc"}
    assert changed(generator=other) == {"amrs3"}
    assert changed(parser=other) == set(METHODS) - {"vanilla", "syntax"}
    assert changed(realiser="copy") == {"amrs3"}
    assert changed(guard=True) == set(METHODS)
    assert changed(Decoding(max_new_tokens=9)) == set(PROMPTS)


def test_the_first_results_do_not_wait_for_the_last():
    model, asked = Scripted(" ".join(SHORT)), []
    Simplifier("vanilla", SimplifierConfig(), model).simplify(
        [SENTENCE] * 40, lambda _: asked.append(len(model.requests))
    )
    assert sorted(set(asked)) == [8, 16, 32, 40]

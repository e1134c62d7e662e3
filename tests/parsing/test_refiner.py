import pytest

from srllm.parsing.refiner import Description, Refiner, RefinerConfig, vote
from srllm.structures.registry import STRUCTURES
from tests.support.stand_in import completion, in_turn, stand_in

GRAPH = '(o / own-01 :polarity - :ARG0 (p / person :name (n / name :op1 "Ada")) :ARG1 (h / hive :quant 12))'
FAITHFUL = "The person Ada does not own 12 hives."


def refine(server, structure, *structures, **settings):
    return Refiner(structure, RefinerConfig(model=server.spec, **settings)).describe(structures)


def test_the_vote_rejects_what_only_one_generation_says():
    candidates = ["Ada owns a hive in sunny Spain.", "Ada owns a hive.", "Ada owns a bee hive."]
    assert vote(candidates, draft="Ada owns a hive in sunny Spain.") == "Ada owns a hive."


def test_a_tie_goes_to_the_one_nearest_the_rule_text():
    assert vote(["Ada keeps a hive.", "Ada owns a hive."], draft="Ada owns hive") == "Ada owns a hive."


@pytest.mark.parametrize("text", [FAITHFUL, "ADA, a person, doesn’t own twelve hives."])
def test_a_faithful_rewording_is_taken(text):
    with stand_in(in_turn(text)) as server:
        assert refine(server, "amr", GRAPH) == [Description(text)]


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (FAITHFUL.replace("Ada", "Adam"), "loses the name 'Ada'"),
        (FAITHFUL.replace("12", "120"), "loses the number 12"),
        (FAITHFUL.replace("12", "-12"), "loses the number 12"),
        (FAITHFUL.replace("12", "12.5"), "loses the number 12"),
        (FAITHFUL.replace("does not own", "notably owns"), "loses a negation"),
        (FAITHFUL + " It is 1999.", "adds the number 1999"),
        (FAITHFUL + " Ingrid varnishes them.", "copies the example"),
        ("Ada: not 12.", "loses most of the words"),
        (completion(FAITHFUL, "length"), "cut off"),
        (completion("", "content_filter"), "no rewording"),
    ],
)
def test_an_unfaithful_rewording_falls_back_to_the_rule_text(reply, problem):
    with stand_in(in_turn(reply)) as server:
        (result,) = refine(server, "amr", GRAPH)
    assert result.text == STRUCTURES["amr"].describe(GRAPH)
    assert problem in result.problem


@pytest.mark.parametrize(
    ("formula", "reply", "problem"),
    [
        ("¬Hums(ada) ∧ ¬Stings(ada)", "Ada does not hum, and stings.", "loses a negation"),
        ("¬Hums(ada) ⊕ Stings(ada)", "Ada hums or stings, but not both.", "loses a negation"),
        ("Hums(ada)", "Ada never hums.", "adds a negation"),
        ("Hums(ada) ∧ ¬Stings(ada)", "Ada does not hum and does not sting.", "adds a negation"),
    ],
)
def test_negations_are_counted(formula, reply, problem):
    with stand_in(in_turn(reply)) as server:
        assert problem in refine(server, "fol", formula)[0].problem


def test_an_unfaithful_majority_does_not_win():
    with stand_in(lambda call: FAITHFUL if call.body["seed"] == 2 else "The person Ada owns 12 hives.") as server:
        assert refine(server, "amr", GRAPH) == [Description(FAITHFUL)]


def test_results_line_up_and_equal_structures_are_asked_once():
    done = []
    with stand_in(in_turn(FAITHFUL)) as server:
        results = Refiner("amr", RefinerConfig(model=server.spec)).describe([GRAPH, "(broken", GRAPH], done.append)
    assert [result.text for result in results] == [FAITHFUL, None, FAITHFUL]
    assert (len(server.calls), sum(done)) == (3, 3)


def test_greedy_decoding_is_asked_once():
    with stand_in(in_turn(FAITHFUL)) as server:
        refine(server, "amr", GRAPH, decoding={"temperature": 0})
    assert len(server.calls) == 1


def test_a_lead_in_is_dropped_and_neither_nor_is_one_negation():
    with stand_in(in_turn("Sure! Here is the new description:\n\nAda neither hums nor stings.")) as server:
        assert refine(server, "fol", "¬(Hums(ada) ∨ Stings(ada))") == [Description("Ada neither hums nor stings.")]

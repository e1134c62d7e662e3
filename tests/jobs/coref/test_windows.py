from collections import Counter

import pytest

from benchmarks._gold_links import GoldLinker, recovered, repeated
from srllm.core.errors import InputError
from srllm.jobs.coref.builder import training_examples
from srllm.jobs.coref.resolver import Resolver
from srllm.jobs.coref.windows import PromptLayout, WindowSettings, default_instruction, open_token_counter
from srllm.models.base import Decoding, Reply, Request
from srllm.models.generation import accepts
from srllm.structures.coref.files import read_documents
from tests.support.coref import layout, marks, parade

SMALL = {"window": 700, "answer_tokens": 300}
SUBJECTS = {"猫": [1, 2, 17, 30], "狗": [3, 28], "鸟": [5, 6, 7, 8, 9, 10, 11]}


class Recording:
    """Answers by a function of the requests, and keeps each batch."""

    fingerprint = "recording"

    def __init__(self, answer):
        self.answer, self.batches = answer, []

    def generate(self, requests, decoding, on_reply=None):
        self.batches.append(requests)
        return self.answer(requests, decoding)

    @property
    def prompts(self):
        return [request.messages[-1]["content"] for batch in self.batches for request in batch]


def saying(*replies):
    remaining = list(replies)
    return Recording(lambda requests, _: [remaining.pop(0) if remaining else Reply("none") for _ in requests])


def from_gold(document, plan):
    model = GoldLinker(document, plan.counter)
    return Resolver(model, plan, False, Decoding()).resolve([document])[0], model


def test_carried_entities_join_links_that_no_window_spans():
    document = parade(30, SUBJECTS)
    result, model = from_gold(document, layout(**SMALL))
    assert [[one.place for one in chain.mentions] for chain in result.chains] == [
        [one.place for one in chain.mentions] for chain in document.chains
    ]
    assert len(result.replies) > 5 and model.longest <= SMALL["window"] and not result.problems
    without, _ = from_gold(document, layout(**SMALL, carry=0))
    assert [[one.sentence for one in chain.mentions] for chain in without.chains] == [[1, 2], SUBJECTS["鸟"]]


def test_the_stand_in_writes_what_a_model_is_taught_and_only_what_its_prompt_shows():
    document, plan = parade(30, SUBJECTS), layout(**SMALL)
    taught = training_examples(document, plan, Counter())
    requests = [Request(lesson.window.prompt("")) for lesson in taught]
    replies = GoldLinker(document, plan.counter).generate(requests, Decoding(max_new_tokens=300))
    assert [reply.text for reply in replies] == [lesson.answer for lesson in taught]


def test_every_sentence_is_shown_whole_and_no_more_entities_than_asked():
    document = parade(40, {chr(0x732B + at): [at, at + 10, at + 20, at + 30] for at in range(1, 11)})
    model = Recording(GoldLinker(document, layout().counter).generate)
    Resolver(model, layout(**SMALL, carry=2), False, Decoding()).resolve([document])
    assert all(f"CAMR#{one.number} {one.graph}" in "".join(model.prompts) for one in document.sentences)
    assert max(prompt.partition("\n\n")[0].count("\n") for prompt in model.prompts if "Earlier" in prompt) == 2


def test_ten_times_the_length_takes_about_ten_times_the_tokens():
    # Both are long enough to carry entities and to have answers asked again, which a first window never does.
    documents = (repeated(parade(30, SUBJECTS), times) for times in (10, 100))
    once, often = (from_gold(document, layout(window=1600))[1].tokens for document in documents)
    assert 9 < often / once < 11


def test_training_windows_are_those_of_a_model_that_is_always_right():
    document, plan = parade(30, SUBJECTS), layout(**SMALL)
    taught = training_examples(document, plan, Counter())
    model = saying(*(Reply(lesson.answer) for lesson in taught))
    (result,) = Resolver(model, plan, True, Decoding()).resolve([document])
    assert model.prompts == [lesson.window.prompt("")[-1]["content"] for lesson in taught]
    assert tuple(result.chains) == document.chains
    for (request,), lesson in zip(model.batches, taught, strict=True):
        assert accepts(request.grammar, lesson.answer)


def test_what_is_carried_does_not_give_away_later_gold():
    linked, plan = parade(30, {"猫": [1, 30]}), layout(**SMALL)
    unlinked = type(linked)(linked.id, linked.sentences, chains=())
    first, second = (
        [lesson.window for lesson in training_examples(one, plan, Counter())] for one in (linked, unlinked)
    )
    assert first == second and first[-1].carried


def test_documents_share_batches_and_keep_their_order():
    model = saying(Reply("none"), Reply("entity_1 :root(s1 (x1 / 猫)) :pro(s2 (x1 / 它))"))
    results = Resolver(model, layout(**SMALL), False, Decoding()).resolve([parade(12), parade(2)])
    assert [len(batch) for batch in model.batches] == [2] + [1] * (len(results[0].replies) - 1)
    assert len(results[0].replies) > 1
    assert [len(result.chains) for result in results] == [0, 1]


def test_what_is_no_node_of_the_window_is_dropped_and_counted():
    answer = (
        "entity_1 :root(s1 (x1 / wrong)) :pro(s1 (x7 / 它)) :pro(s12 (x1 / 它)) :homo(s1 (x1 / 猫))"
        " :odd(s2 (x1 / 它))\n"
        "entity_2 :root(s3 (x1 / 狗)) :pro(s99 (x1 / 它))\nThat is all."
    )
    (result,) = Resolver(saying(Reply(answer)), layout(**SMALL), False, Decoding()).resolve([parade(12, {"猫": [1]})])
    assert marks(result.chains) == [[("root", 1, "x1"), ("homo", 2, "x1")]]
    assert (result.chains[0].mentions[0].role, result.chains[0].mentions[0].concept) == ("arg0", "猫")
    assert +result.faults == {"ungrounded": 3, "repeated": 1, "mislabelled": 1, "alone": 1, "unreadable": 1}


def test_a_second_root_is_relabelled_and_counted():
    model = saying(Reply("entity_1 :root(s1 (x1 / 猫)) :root(s2 (x1 / 它))"))
    (result,) = Resolver(model, layout(), False, Decoding()).resolve([parade(2)])
    assert (marks(result.chains), +result.faults) == ([[("root", 1, "x1"), ("homo", 2, "x1")]], {"mislabelled": 1})


def test_a_server_s_complaint_is_a_problem_only_if_fewer_sentences_do_not_help():
    def problems(length):
        model = saying(Reply("", "overlong", error="too long"))
        return Resolver(model, layout(), False, Decoding()).resolve([parade(length)])[0].problems

    assert problems(2) == [] and problems(1)[-1] == "too long"


def test_chains_that_meet_later_have_one_root():
    def chain(first, label, second):
        return f"entity_1 :root(s{first} (x1 / a)) :{label}(s{second} (x1 / a))\n"

    model = saying(Reply(chain(1, "pro", 2) + chain(3, "zero", 4) + chain(2, "homo", 4)))
    (result,) = Resolver(model, layout(), False, Decoding()).resolve([parade(4)])
    assert [label for label, _, _ in marks(result.chains)[0]] == ["root", "pro", "homo", "zero"]


def test_an_answer_without_room_is_asked_again_of_fewer_sentences():
    document = parade(8, {"猫": range(1, 9)})
    result, model = from_gold(document, layout(window=900, answer_tokens=140))
    assert result.replies[0] == ("s1-s8", Reply("", "length"))
    assert len(result.chains[0].mentions) == 8 and not result.problems and model.longest <= 900


def test_a_model_that_never_stops_costs_little_more_than_a_window_a_sentence():
    model = Recording(lambda requests, _: [Reply("entity_1 :root(s1 (x", "length")])
    (result,) = Resolver(model, layout(), False, Decoding()).resolve([parade(32)])
    assert (result.faults["cut_off"], len(model.batches)) == (32, 32 + 5)


def test_a_failed_window_is_counted_and_the_next_is_asked():
    model = saying(Reply("", "failed", error="the server is busy"))
    (result,) = Resolver(model, layout(**SMALL), False, Decoding()).resolve([parade(12)])
    assert result.problems == ["1 window(s) without an answer", "the server is busy"]
    assert "CAMR#12" in model.prompts[-1] and "CAMR#12" not in model.prompts[0]


@pytest.mark.parametrize(
    ("settings", "message", "asked"),
    [({}, "sentence 7 of long needs a prompt of", 4), ({"whole_documents": True}, "the document long needs", 1)],
)
def test_what_cannot_fit_is_refused_by_name_before_any_work_or_else_counted(settings, message, asked):
    documents, model = [parade(2), parade(12, {"长" * 80: [7]}, "long")], saying()
    with pytest.raises(InputError, match=message):
        Resolver(model, layout(**SMALL, **settings), False, Decoding()).resolve(documents)
    assert not model.batches
    results = Resolver(model, layout(**SMALL, **settings, overlong="skip"), False, Decoding()).resolve(documents)
    assert [result.faults["overlong"] for result in results] == [0, 1] and len(model.prompts) == asked


def test_a_gold_answer_without_room_is_refused():
    with pytest.raises(InputError, match="the answer for s2 of parade has 61 tokens"):
        training_examples(parade(2, {"猫": [1, 2]}), layout(answer_tokens=30), Counter())


@pytest.mark.slow
def test_windows_of_8192_tokens_recover_nine_in_ten_umr_links_at_a_linear_cost(shared):
    counter = open_token_counter("HuggingFaceTB/SmolLM2-135M-Instruct")
    plan = PromptLayout(WindowSettings(window=8192), counter, default_instruction(["same"]), ["same"])
    documents = [one for file in sorted(shared.glob("data/umr-chinese/*.umr")) for one in read_documents(file)]
    runs = [from_gold(document, plan) for document in documents]
    found = [hit for one, (result, _) in zip(documents, runs, strict=True) for hit in recovered(one, result.chains)]
    assert sum(found) >= 0.9 * len(found) and max(model.longest for _, model in runs) <= 8192
    longest = max(documents, key=lambda document: len(document.sentences))
    assert 9 < from_gold(repeated(longest, 10), plan)[1].tokens / from_gold(longest, plan)[1].tokens < 11

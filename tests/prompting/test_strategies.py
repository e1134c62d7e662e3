"""The conversation that each strategy holds."""

import math
import re

import pytest

from srllm.models.base import Decoding, Reply
from srllm.prompting.base import Question, Respondent, assistant, run_dialogues, user
from srllm.prompting.strategies import STRATEGIES, named_strategy

SYSTEM = {"role": "system", "content": "Up?"}
ROW = user("Text: it rose")
QUESTION = Question([SYSTEM, ROW], ["up", "down"], {"Text": "it rose"}, [user("Text: it fell"), assistant("down")])


class Scripted:
    """Answers each request with ``script(request)``, a text or a reply, and keeps the batches that it was sent."""

    def __init__(self, script):
        self.script, self.batches, self.decodings = script, [], []

    def generate(self, requests, decoding, on_reply=None):
        self.batches.append(requests)
        self.decodings.append(decoding)
        return [Reply(reply) if isinstance(reply, str) else reply for reply in map(self.script, requests)]


def held(strategy, script=None, questions=(QUESTION,), ranker=None, seed=1):
    model = Scripted(script)
    dialogues = [named_strategy(strategy).converse(question) for question in questions]
    return run_dialogues(dialogues, Respondent(model, ranker, Decoding(max_new_tokens=9), seed)), model


def in_order(*replies):
    remaining = iter(replies)
    return lambda request: next(remaining)


def said(conversation, role):
    return [message["content"] for message in conversation if message["role"] == role]


def last(request):
    return request.messages[-1]["content"]


@pytest.mark.parametrize("name", STRATEGIES)
def test_turns_alternate_and_end_with_the_user_s(name):
    (transcript,), model = held(name, lambda request: "3")
    for messages in [transcript.conversation, *(request.messages for batch in model.batches for request in batch)]:
        assert re.fullmatch("s?(ua)*u", "".join(message["role"][0] for message in messages))
    assert QUESTION.prompt == [{"role": "system", "content": "Up?"}, user("Text: it rose")]


def test_zero_shot_is_the_row_s_prompt():
    (transcript,), model = held("zero_shot")
    assert (transcript.conversation, model.batches) == ([SYSTEM, ROW], [])


def test_one_shot_puts_the_example_between_the_instruction_and_the_row():
    (transcript,), _ = held("one_shot")
    assert transcript.conversation == [SYSTEM, user("Text: it fell"), assistant("down"), ROW]


def test_sense_adds_one_sentence_and_no_parse():
    (transcript,), model = held("sense")
    system, row = transcript.conversation
    assert re.fullmatch(r"Up\?\n\n[^.]*semantic parse[^.]*\.", system["content"])
    assert (row, model.batches) == (ROW, [])


@pytest.mark.parametrize(("name", "cue"), [("chain_of_thought", "step by step"), ("amrcoc", "subgraph(graph, event)")])
def test_reasoning_comes_in_one_turn_and_the_answer_is_asked_for_in_the_next(name, cue):
    (transcript,), model = held({"name": name, "max_new_tokens": 30}, in_order("Rising is up."))
    system, asked, reasoning, closing = transcript.conversation
    assert [request.messages for request in model.batches[0]] == [[SYSTEM, asked]]
    assert system == SYSTEM and asked["content"].startswith("Text: it rose\n\n") and cue in asked["content"]
    assert reasoning == assistant("Rising is up.")
    assert closing["content"].endswith("one of: up, down.")
    assert model.decodings == [Decoding(max_new_tokens=30)]


def test_a_task_without_labels_is_asked_for_its_own_kind_of_answer():
    (transcript,), _ = held("chain_of_thought", in_order("Hm."), [Question([SYSTEM, ROW])])
    assert "form that the task asks for" in transcript.conversation[-1]["content"]


def test_self_reflection_drafts_and_criticises_in_each_round():
    replies = ["down", "Rising is not down.", "up", "That holds."]
    (transcript,), model = held({"name": "self_reflection", "rounds": 2, "max_new_tokens": 30}, in_order(*replies))
    assert model.batches[0][0].messages == [SYSTEM, ROW]
    assert said(transcript.conversation, "assistant") == replies
    assert [text.split()[0] for text in said(transcript.conversation, "user")] == ["Text:", *["Check", "Now"] * 2]
    assert [step.name for step in transcript.steps] == ["draft 1", "critique 1", "draft 2", "critique 2"]
    assert [decoding.max_new_tokens for decoding in model.decodings] == [9, 30, 9, 30]


def test_each_text_is_paraphrased_alone_and_unlike_its_earlier_paraphrases():
    pair = Question([SYSTEM, user("A: it rose\nB: it fell")], texts={"A": "it rose", "B": "it fell"})
    replies = in_order("it went\nup", "it sank", "it climbed", " ")
    (transcript,), model = held({"name": "paraphrase", "count": 2}, replies, [pair])
    assert transcript.conversation[-1]["content"].splitlines() == [
        *["A: it rose", "B: it fell", ""],
        *["A in other words: it went up", "A in other words: it climbed", "B in other words: it sank"],
    ]
    (again,) = model.batches[1][0].messages
    assert "it rose" in again["content"] and "- it went up" in again["content"] and "it fell" not in again["content"]
    assert [step.fault for step in transcript.steps] == [None, None, None, "empty"]


def thoughts_in(request):
    return "".join(re.findall(r"^Step \d: (.*)", last(request), re.MULTILINE))


def tree(ratings):
    """Proposes a, b and c after any path, and rates a path by its letters."""
    letters = {}

    def script(request):
        if "Rate this" in last(request):
            return ratings.get(thoughts_in(request), "1")
        return letters.setdefault(request.seed, "abc"[len(letters) % 3])

    return script


@pytest.mark.parametrize(("keep", "extended", "best"), [(1, "c", "c\na"), (2, "cb", "b\nc")])
def test_the_tree_extends_only_the_best_paths_and_a_wider_search_finds_what_a_greedy_one_misses(keep, extended, best):
    ratings = {"a": "2", "b": "3", "c": "4", "ca": "3", "bc": "5", "aa": "5"}
    (transcript,), model = held({"name": "tree_of_thoughts", "depth": 2, "keep": keep}, tree(ratings))
    assert [thoughts_in(request) for request in model.batches[1]] == ["a", "b", "c"]
    assert [thoughts_in(request) for request in model.batches[2]] == [path for path in extended for _ in range(3)]
    assert said(transcript.conversation, "assistant") == [best]
    assert [decoding.temperature for decoding in model.decodings] == [0.7, 0, 0.7, 0]
    assert {step.name: step.rating for step in transcript.steps}["rating 3.1"] == 3


def test_the_tree_searches_all_rows_in_the_same_batches():
    questions = [Question([SYSTEM, user(f"Text: n{number}")]) for number in range(5)]
    transcripts, model = held("tree_of_thoughts", tree({}), questions)
    assert [len(batch) for batch in model.batches] == [15, 15, 30, 30, 30, 30]
    assert [one.conversation[1]["content"][:8] for one in transcripts] == [f"Text: n{number}" for number in range(5)]


def test_equal_and_empty_thoughts_are_not_judged():
    (transcript,), model = held({"name": "tree_of_thoughts", "depth": 2}, in_order("a", "", "a", "4", "", "", ""))
    assert [len(batch) for batch in model.batches] == [3, 1, 3]
    assert said(transcript.conversation, "assistant") == ["a"]
    assert held("tree_of_thoughts", lambda request: "")[0][0].conversation == [SYSTEM, ROW]


def test_neighbouring_seeds_share_no_sample():
    seeds = [request.seed for seed in (1, 2) for request in held("tree_of_thoughts", tree({}), seed=seed)[1].batches[0]]
    assert len(set(seeds)) == 6


@pytest.mark.parametrize(
    ("reply", "rating"),
    [
        ("**4**.", 4),
        ("Rating: 2/5", 2),
        ("On a scale of 1 to 5, 3.5 out of 5", 3.5),
        ("Step 1 is sound, so 4", None),
        ("3 or 4", None),
        ("9", None),
        ("0", None),
        ("Good.", None),
    ],
)
def test_a_written_rating_is_read_or_ranks_last(reply, rating):
    (transcript,), _ = held({"name": "tree_of_thoughts", "depth": 1}, tree({"a": reply}))
    step = next(step for step in transcript.steps if step.name == "rating 1")
    assert (step.rating, step.fault) == (rating, None if rating else "unreadable")
    assert said(transcript.conversation, "assistant") == ["a" if rating else "b"]


class Judge:
    """Finds 1 the likeliest rating of every thought, but 5 less unlikely for b."""

    def __init__(self, broken=None):
        self.broken = broken

    def prompt_ids(self, prompts):
        return [[0] * 11 for _ in prompts]

    def likelihoods(self, prompts, answers, advance=None):
        assert answers == ["1", "2", "3", "4", "5"]
        odds = [[3, 1e-9, 1e-9, 1e-9, 1 if "Step 1: b" in prompt[-1]["content"] else 1e-9] for prompt in prompts]
        return [self.broken or [math.log(one) - 900 for one in row] for row in odds]


def test_a_local_model_judges_by_its_expected_rating():
    (transcript,), model = held({"name": "tree_of_thoughts", "depth": 1}, tree({}), ranker=Judge())
    assert [step.rating for step in transcript.steps[3:]] == pytest.approx([1, 2, 1])
    assert [step.prompt_tokens for step in transcript.steps[3:]] == [11] * 3
    assert said(transcript.conversation, "assistant") == ["b"] and len(model.batches) == 1
    assert held("tree_of_thoughts", tree({}), ranker=Judge([math.nan] * 5))[0][0].fault == "not_finite"


@pytest.mark.parametrize("finish", ["failed", "overlong"])
def test_a_lost_step_ends_its_own_row_and_a_cut_one_is_used(finish):
    replies = in_order("up", Reply("", finish), "down", Reply("It is", "length"), "Fine.")
    transcripts, _ = held("self_reflection", replies, [QUESTION] * 3)
    assert [one.fault for one in transcripts] == [None, finish, None]
    assert [said(one.conversation, "assistant") for one in transcripts] == [["up", "It is"], [], ["down", "Fine."]]
    assert [step.fault for step in transcripts[0].steps] == [None, "cut"]

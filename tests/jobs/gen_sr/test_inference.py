"""Whole runs under each prompting strategy."""

import json
import re

import pytest

from srllm.core.errors import RecipeError
from srllm.core.tables import read_jsonl
from srllm.prompting.strategies import STRATEGIES, named_strategy
from srllm.runs.recipe import load_recipe
from srllm.scoring.scorer import EvalConfig
from tests.support.cards import ROOT
from tests.support.recipes import contents, record, reviews, rows_of, write_recipe
from tests.support.stand_in import Response, completion, stand_in

BRIEF = {"max_new_tokens": 3, "depth": 2, "branches": 2, "keep": 1}


def brief(name):
    known = named_strategy(name).model_dump()
    return json.dumps({"name": name} | {key: value for key, value in BRIEF.items() if key in known})


def lines(folder, condition, mode="generate"):
    (file,) = (folder / "run" / "predictions").glob(f"untuned.*.{condition}.{mode}.jsonl")
    return [line for _, line in read_jsonl(file)]


def faults(folder):
    return [score["faults"] for score in record(folder / "run" / "results.json")["scores"]]


def knowing(call):
    if "Rate this" in call.text:
        return "4"
    rows = re.findall(r"n\d+ is (\w+)", json.dumps(call.body["messages"]))
    return "up" if rows[-1:] == ["good"] else "down"


@pytest.fixture
def served(cli, tmp_path):
    """Run a recipe on a server that reads the answer off the row."""
    with stand_in(knowing) as server:

        def run(prompting, *overrides, recipe=None):
            model = json.dumps(server.spec | {"retries": 0})
            recipe = recipe or write_recipe(tmp_path, test_rows=reviews(4, start=1000))
            return cli("run", recipe, f"model={model}", f"eval.prompting={prompting}", *overrides)

        run.server = server
        yield run


@pytest.mark.parametrize("name", STRATEGIES)
def test_each_strategy_runs_on_a_server_and_its_lines_count_every_call(served, tmp_path, name):
    assert served(brief(name), "data.structure=amr", "eval.conditions=amr").status == 0
    calls, found = served.server.calls, lines(tmp_path, "amr")
    assert [line["prediction"] for line in found] == [line["reference"] for line in found]
    assert sum(len(line["steps"]) + 1 for line in found) == len(calls)
    assert sum(line["prompt_tokens"] for line in found) == 7 * len(calls)
    assert sum(line["completion_tokens"] for line in found) == 2 * len(calls)
    assert {line["prompting"] for line in found} == {name}
    if name != "zero_shot":
        assert all(line["conversation"] in [call.body["messages"] for call in calls[-4:]] for line in found)


@pytest.mark.parametrize("name", STRATEGIES)
def test_each_strategy_works_on_a_task_whose_answer_is_free_text(served, tmp_path, name):
    assert served(brief(name), "data.structure=amr", "data.tasks.0.metric=exact_match").status == 0
    assert not any("one of:" in json.dumps(call.body) for call in served.server.calls)
    scores = record(tmp_path / "run" / "results.json")["scores"]
    assert [score["metrics"]["exact_match"]["score"] for score in scores] == [1, 1]


@pytest.mark.parametrize("name", STRATEGIES)
def test_a_local_model_ranks_and_generates_after_the_same_steps(cli, tiny, tmp_path, name):
    recipe = write_recipe(tmp_path, tiny("qwen2"), test_rows=reviews(2, start=1000), train=None)
    settings = ["data.structure=amr", "eval.conditions=amr", "eval.decoding.max_new_tokens=1"]
    for mode in ("likelihood", "generate"):
        assert cli("run", recipe, *settings, f"eval.prompting={brief(name)}", f"eval.mode={mode}").status == 0
    for ranked, written in zip(lines(tmp_path, "amr", "likelihood"), lines(tmp_path, "amr"), strict=True):
        assert ranked["prediction"] == max(ranked["likelihoods"], key=ranked["likelihoods"].get)
        assert ranked["steps"] == written["steps"]
        assert ranked["prompt_tokens"] == written["prompt_tokens"] > 0
        assert ranked["completion_tokens"] == written["completion_tokens"] - 1


def test_a_step_that_outgrows_the_context_makes_its_row_wrong(cli, tiny, tmp_path):
    rows = reviews(2, start=1000)
    rows[0]["text"] = "very " * 64 + "awful"
    recipe = write_recipe(tmp_path, tiny("qwen2", max_position_embeddings=420), test_rows=rows, train=None)
    outcome = cli("run", recipe, "eval.conditions=none", f"eval.prompting={brief('chain_of_thought')}")
    assert "1 of 2 intermediate step(s) did not fit" in outcome.err
    found = {line["id"]: line for line in lines(tmp_path, "none", "likelihood")}
    assert (found["test-1"]["prediction"], found["test-1"]["fault"]) == (None, "overlong")
    assert found["test-2"]["prediction"] in ("up", "down")
    assert faults(tmp_path)[0].items() >= {"overlong": 1, "overlong_step": 1}.items()


def test_cut_and_failed_steps_are_counted_and_only_the_failed_row_is_asked_again(served, tmp_path):
    def faulty(call):
        if "n1000" in call.text:
            return Response("{}", 500)
        return completion("It is", "length") if "n1001" in call.text else knowing(call)

    served.server.answer = faulty
    outcome = served("chain_of_thought", "eval.conditions=none")
    assert "1 of 4 intermediate step(s) were cut off" in outcome.err
    assert (outcome.status, faults(tmp_path)) == (2, []) and "1 of its 4 rows got no answer" in outcome.err
    served.server.answer, asked = knowing, len(served.server.calls)
    served("chain_of_thought", "eval.conditions=none")
    assert len(served.server.calls) == asked + 2
    assert faults(tmp_path) == [{"cut_step": 1}]


def examples(folder, condition):
    return [tuple(turn["content"] for turn in line["conversation"][1:3]) for line in lines(folder, condition)]


def test_an_example_is_a_training_row_with_the_row_s_structure_and_text_gets_the_same_one(served, tmp_path):
    served("one_shot", "data.structure=[fol, amr]")
    train = {
        (row["prompt"][-1]["content"], row["completion"][0]["content"]): row["structure"]
        for row in rows_of(tmp_path / "run", "train")
    }
    for structure in ("fol", "amr"):
        assert {train[example] for example in examples(tmp_path, structure)} == {structure}
    plain = examples(tmp_path, "none")
    assert plain == [(text.splitlines()[0], answer) for text, answer in examples(tmp_path, "fol")]
    assert len(set(plain)) > 1


def test_runs_that_differ_in_structure_alone_show_the_same_examples_and_another_seed_shows_others(served, tmp_path):
    shown = []
    for overrides in (["data.structure=fol"], ["data.structure=pst_shuffled"], ["data.structure=fol", "seed=7"]):
        served("one_shot", *overrides)
        shown.append(examples(tmp_path, "none"))
    assert shown[0] == shown[1] != shown[2]


def test_no_test_input_is_an_example_however_it_is_spelt(served, tmp_path):
    tested = reviews(12, start=1000)
    leaked = [row | {"text": row["text"].upper().replace(" ", "  ")} for row in tested]
    settings = ["data.sr_ratio=1", "data.validation_fraction=0"]
    served("one_shot", *settings, recipe=write_recipe(tmp_path, train_rows=leaked + reviews(1), test_rows=tested))
    assert set(examples(tmp_path, "none")) == {("Text: n0 is awful", "down")}
    # The test rows stay the same, so only the training rows can tell that these predictions are out of date.
    served("one_shot", *settings, recipe=write_recipe(tmp_path, train_rows=leaked + reviews(1, 1), test_rows=tested))
    assert set(examples(tmp_path, "fol")) == {("Text: n1 is good\nText FOL: Good(n1)", "up")}


def test_a_tested_pair_the_other_way_round_is_no_example(served, tmp_path):
    tested = [row | {"other": f"n{at} is good"} for at, row in enumerate(reviews(6, start=1000))]
    train = [row | {"text": row["other"], "other": row["text"]} for row in tested] + [tested[0] | {"other": "fresh"}]
    settings = ["data.structure=none", "data.validation_fraction=0", "data.tasks.0.inputs=[text, other]"]
    served("one_shot", *settings, recipe=write_recipe(tmp_path, train_rows=train, test_rows=tested))
    assert set(examples(tmp_path, "none")) == {("Text: n1000 is awful\nOther: fresh", "down")}


@pytest.mark.parametrize(
    ("prompting", "override", "message"),
    [
        ("one_shot", "data.sr_ratio=0", "Raise `data.sr_ratio`"),
        ("one_shot", "data.tasks.0.files.train={folder}/test.csv", "Give the task training rows"),
        ("amrcoc", "data.structure=[amr_nld, fol]", "Add `amr` to `data.structure`"),
    ],
)
def test_a_strategy_that_lacks_what_it_needs_is_refused_before_any_work(served, tmp_path, prompting, override, message):
    served("zero_shot")
    before, asked = contents(tmp_path / "run"), len(served.server.calls)
    outcome = served(prompting, override.format(folder=tmp_path))
    assert outcome.status == 2 and message in outcome.err
    assert (contents(tmp_path / "run"), len(served.server.calls)) == (before, asked)


def test_amrcoc_asks_rows_without_a_graph_zero_shot_and_says_so(served, tmp_path):
    rows = reviews(3, start=1000)
    rows[0]["text_amr"] = ""
    recipe = write_recipe(tmp_path, test_rows=rows)
    outcome = served("amrcoc", "data.structure=[amr, amr_nld, amr_shuffled+fol]", recipe=recipe)
    assert "1 row(s) have none: asked zero-shot" in outcome.err
    asked = {
        (line["structure"], line["prompting"], len(line["steps"]))
        for condition in ("none", "amr", "amr_nld", "amr_shuffled+fol")
        for line in lines(tmp_path, condition)
    }
    plain = {("none", "zero_shot", 0), ("amr_nld", "zero_shot", 0)}
    assert asked == plain | {("amr", "amrcoc", 1), ("amr_shuffled+fol", "amrcoc", 1)}


def test_only_the_structured_inputs_are_paraphrased_and_once_for_all_conditions(served, tmp_path):
    rows = [row | {"text": f"{row['text']}\n{{really}}: (so)", "Side note": "a: b"} for row in reviews(2, start=1000)]
    recipe = write_recipe(tmp_path, train_rows=rows, test_rows=rows)
    inputs = ["data.tasks.0.inputs=[text, Side note]", "data.tasks.0.structured_inputs=text"]
    assert served("paraphrase", *inputs, recipe=recipe).status == 0
    asked = [call.text for call in served.server.calls if len(call.body["messages"]) == 1]
    assert sorted(text.partition("Text: ")[2] for text in asked) == [row["text"] for row in rows]


def test_another_strategy_replaces_the_earlier_one_s_scores(served, tmp_path):
    served("zero_shot")
    served("sense", "eval.conditions=fol")
    assert [score["condition"] for score in record(tmp_path / "run" / "results.json")["scores"]] == ["fol"]
    assert {line["prompting"] for line in lines(tmp_path, "fol")} == {"sense"}


def test_the_saved_recipe_keeps_the_strategy_s_options(served, tmp_path):
    served("paraphrase", "eval.prompting.count=2")
    assert load_recipe(str(tmp_path / "run" / "recipe.yaml")).eval.prompting.count == 2


def test_whatever_can_change_a_ranked_label_changes_the_way_of_asking():
    def way(seed=1, **settings):
        return repr(EvalConfig(**settings).way_of_asking("likelihood", seed))

    ways = [way(prompting=name) for name in STRATEGIES]
    ways += [way(prompting="one_shot", seed=2), way(prompting={"name": "paraphrase", "count": 2})]
    ways += [way(prompting="chain_of_thought", decoding={"temperature": 1})]
    assert len(set(ways)) == len(ways)
    assert way() == way(seed=2, prompting={"name": "zero_shot"})


@pytest.mark.parametrize(
    ("recipe", "value", "message"),
    [
        ("quickstart", "tree_of_thought", "Did you mean 'tree_of_thoughts'"),
        ("quickstart", "[one_shot, sense]", "needs one name"),
        ("quickstart", "{depth: 2}", "a mapping with `name`"),
        ("quickstart", "{name: sense, depth: 2}", "unknown key 'depth'"),
        ("quickstart", "{name: tree_of_thoughts, temperature: 0}", "greater than 0"),
        ("camr/cpu", "one_shot", "gen_sr"),
    ],
)
def test_a_wrong_setting_is_refused_with_the_recipe(recipe, value, message):
    with pytest.raises(RecipeError, match=rf"eval\.prompting.*{message}"):
        load_recipe(recipe, [f"eval.prompting={value}"])


def test_the_guide_lists_every_strategy_and_its_examples_are_valid():
    guide = (ROOT / "docs/guides/prompting.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(\w+)` \|", guide, re.MULTILINE)) == set(STRATEGIES)
    values = re.findall(r"prompting=(\{.*?\}|\w+)", guide)
    assert values
    for value in values:
        load_recipe("quickstart", [f"eval.prompting={value}"])

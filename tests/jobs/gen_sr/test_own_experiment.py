"""A user's own metric, structure, parsers and wording."""

import json

import pytest
import sacrebleu

import srllm
from srllm.runs.observations import read_observations
from tests.support.recipes import record, reviews, rows_of, write_recipe
from tests.support.stand_in import stand_in

TEXTS = [
    {"text": f"story {at}", "label": label}
    for at, label in enumerate(["the owl hunts at night", "a fox sleeps", "the owl sleeps all day"])
]


def run(tmp_path, reply, rows=None, **task):
    """Score a served model that gives this reply, on text alone."""
    recipe = write_recipe(tmp_path, train_rows=rows, test_rows=rows)
    with stand_in(lambda call: reply) as server:
        overrides = {f"data.tasks.0.{key}": value for key, value in task.items()}
        return srllm.run(recipe, overrides | {"model": server.spec, "data.structure": None})


def scores(done):
    return {name: found["score"] for name, found in done.results["scores"][0]["metrics"].items()}


def prompts(tmp_path, overrides, rows=None):
    """The second test row's messages under each condition."""
    srllm.build_dataset(write_recipe(tmp_path, train_rows=rows, test_rows=rows and rows[:4]), overrides)
    shown = [row for row in rows_of(tmp_path / "run", "test") if row["origin"] == "test-2"]
    return {row["structure"]: [turn["content"] for turn in row["prompt"]] for row in shown}


pytestmark = pytest.mark.filterwarnings("ignore::srllm.SrllmWarning")


def test_chrf_is_sacrebleus(tmp_path):
    expected = sacrebleu.corpus_chrf(["the owl sleeps"] * 3, [[row["label"] for row in TEXTS]]).score / 100
    assert scores(run(tmp_path, "the owl sleeps", TEXTS, metric="chrf")) == {"chrf": pytest.approx(expected)}


def test_rouge_is_the_mean_of_the_rows(tmp_path):
    found = scores(run(tmp_path, "the owl sleeps", TEXTS, metric="rouge"))
    assert list(found) == ["rouge1", "rouge2", "rougeL"]
    assert found["rouge1"] == pytest.approx((4 / 8 + 2 / 6 + 6 / 8) / 3)


def test_a_function_beside_the_recipe_scores_and_an_edit_scores_again(tmp_path):
    (file := tmp_path / "mine.py").write_text("def opens(found, gold):\n    return gold.startswith(found)\n")
    assert scores(run(tmp_path, "the owl", TEXTS, metric="mine:opens")) == {"opens": pytest.approx(2 / 3)}
    file.write_text("def opens(found, gold):\n    return {'half': 0.5, 'short': len(gold) < 13}\n")
    done = run(tmp_path, "the owl", TEXTS, metric="mine:opens")
    assert scores(done) == {"half": 0.5, "short": pytest.approx(1 / 3)}
    assert str(tmp_path) not in json.dumps(record(done.path / "dataset" / "srllm.json"))
    assert "`mine:opens`" in (done.path / "dataset" / "README.md").read_text()
    file.unlink()
    assert set(srllm.compare(done).to_pandas()["metric"]) == {"half"}


def closeness(prediction, reference):
    return 1 - abs(int(prediction) - int(reference)) / 4


def test_with_labels_a_function_scores_the_label_that_was_chosen(tmp_path):
    rows = [{"text": f"story {stars}", "label": stars} for stars in (1, 4, 5)]
    done = run(tmp_path, "I give it 5.", rows, metric=closeness, labels=[1, 2, 3, 4, 5])
    assert scores(done) == {"closeness": pytest.approx((0 + 0.75 + 1) / 3)}
    assert scores(run(tmp_path, "Who knows?", rows, metric=closeness, labels=[1, 2, 3, 4, 5])) == {"closeness": 0}


def test_the_majority_label_is_scored_by_the_function_too(tmp_path):
    rows = [{"text": f"story {at}", "label": stars} for at, stars in enumerate((1, 1, 5))]
    recipe = write_recipe(tmp_path, train_rows=rows, test_rows=rows)
    task = {"data.tasks.0.metric": closeness, "data.tasks.0.labels": [1, 2, 3, 4, 5], "data.structure": None}
    with stand_in(lambda call: "2" if "story 0" in call.text else "3") as server:
        done = srllm.run(recipe, task | {"model": server.spec})
    assert scores(done) == {"closeness": pytest.approx((0.75 + 0.5 + 0.5) / 3)}
    (observed,) = read_observations([done.path], [])
    assert sorted(observed.guessing.tally.counts[:, 0]) == [0, 1, 1]


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("def other(a, b): pass", "cannot be imported .AttributeError"),
        ("def f(a, b) pass", "cannot be imported .SyntaxError"),
        ("def f(a, b): return 1 / 0", "raised ZeroDivisionError"),
        ("def f(a, b): return 100", "gave 100 .* from 0 to 1"),
        ("def f(a, b): return float('nan')", "gave nan"),
        ("def f(a, b): pass", "gave None"),
        ("def f(predictions, references): return 1", "as if for all rows"),
    ],
)
def test_a_faulty_function_stops_the_build(tmp_path, code, problem):
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(srllm.RecipeError, match=f"the metric mine:f.* {problem}"):
        prompts(tmp_path, {"data.tasks.0.metric": "mine:f"})


def test_any_column_is_a_structure_of_an_input_or_of_the_row(tmp_path):
    rows = [row | {"Text SRL": f"A1=n{at}", "gloss": f"gloss {at}"} for at, row in enumerate(reviews(20))]
    shown = prompts(tmp_path, {"data.structure": ["srl", "gloss+fol", "srl_shuffled"], "data.sr_ratio": 1}, rows)
    assert shown["srl"] == [
        "Up?\nUse the text together with its srl.\nAnswer with one of: down, up.",
        "Text: n1 is good\nText srl: A1=n1",
    ]
    assert shown["gloss+fol"][1] == "Text: n1 is good\nGloss: gloss 1\nText FOL: Good(n1)"
    assert shown["srl_shuffled"][0] == shown["srl"][0] and shown["srl_shuffled"][1][-5:] in ("A1=n0", "A1=n2", "A1=n3")


@pytest.mark.parametrize(
    ("name", "problem"), [("label", "give the answer away"), ("amt", "no column 'text_amt'.*Did you mean 'amr'")]
)
def test_a_column_that_cannot_be_a_structure(tmp_path, name, problem):
    with pytest.raises(srllm.InputError, match=problem):
        prompts(tmp_path, {"data.structure": name})


def test_each_structure_has_its_own_parser(tmp_path):
    rows = [{"text": f"We saw {at} owls.", "label": "ab"[at % 2]} for at in range(8)]
    with stand_in(lambda call: "(s / see-01 :ARG1 (o / owl))") as server:
        overrides = {"data.structure": "amr+dep", "data.parser": {"amr": server.spec, "dep": "spacy"}}
        shown = prompts(tmp_path, overrides | {"data.sr_ratio": 1}, rows)["amr+dep"][1]
        assert "Text AMR: (s / see-01 :ARG1 (o / owl))\nText DEP: nsubj(saw-2, We-1) root(ROOT-0, saw-2)" in shown
        assert len(server.calls) == 8
        assert srllm.build_dataset(tmp_path / "run" / "recipe.yaml")["test"].num_rows == 8 and len(server.calls) == 8
    with pytest.raises(srllm.RecipeError, match=r"data\.parser\.amr.*spaCy makes only pst and dep"):
        prompts(tmp_path, {"data.parser": {"amr": "spacy"}})


def test_a_template_words_every_condition(tmp_path):
    (tmp_path / "ask.jinja").write_text(
        '"{{ Text }}"\n{% if text_fol %}\nLogic: {{ text_fol }}\n{% endif %}\n{{ labels | join(" or ") }}?\n'
    )
    template = {"user": "ask.jinja", "system": ""}
    rows = [row | {"text": row["text"] + " {{ 7 * 7 }}"} for row in reviews(20)]
    shown = prompts(tmp_path, {"data.structure": ["fol", "pst"], "data.tasks.0.template": template}, rows)
    assert shown == {
        "none": ['"n1 is good {{ 7 * 7 }}"\ndown or up?'],
        "fol": ['"n1 is good {{ 7 * 7 }}"\nLogic: Good(n1)\ndown or up?'],
        "pst": ['"n1 is good {{ 7 * 7 }}"\ndown or up?\nText PST: (S (NN n1) (JJ good))'],
    }


@pytest.mark.parametrize(
    ("template", "problem"),
    [
        ("{{ txt }}", "Did you mean 'text'"),
        ("{{ text }} {{ label }}", "unknown variable 'label'"),
        ("Review: {text}", "in double braces"),
        ("{{ text", "not valid Jinja"),
        ("lost.jinja", "lost.jinja"),
        ("{{ text.nothing }}", "cannot be filled"),
    ],
)
def test_a_faulty_template(tmp_path, template, problem):
    with pytest.raises(srllm.RecipeError, match=problem):
        prompts(tmp_path, {"data.tasks.0.template": template})


def test_a_study_varies_the_template_and_examples_follow_it(tmp_path):
    recipe = write_recipe(
        tmp_path, grid={"data.tasks.0.template": {n: {"data.tasks.0.template": n + " {{ text }}"} for n in "AB"}}
    )
    with stand_in(lambda call: "up") as server:
        srllm.run(recipe, {"model": server.spec, "eval.prompting": "one_shot"})
    asked = [[turn["content"][:3] for turn in call.body["messages"] if turn["role"] == "user"] for call in server.calls]
    assert {tuple(turns) for turns in asked} == {("A n", "A n"), ("B n", "B n")}

"""A task's table keeps its ids and columns, and what is ambiguous in it is asked about."""

import json
import shutil

import datasets
import pytest

from srllm import InputError
from srllm.core.config import dump_yaml
from srllm.runs import pipeline
from srllm.runs.recipe import Recipe, load_recipe
from tests.support.recipes import record, reviews, rows_of, write_csv, write_recipe
from tests.support.stand_in import completion, stand_in

SHOPS = [
    {"id": "test-0", "sentence": "The soup was cold.", "label": "negative", "shop": "north"},
    {"id": "test-1", "sentence": "The bread was fresh.", "label": "positive", "shop": "south"},
    {"id": "test-2", "sentence": "The tea was lovely.", "label": "positive", "shop": "north"},
]


def turn(role, content):
    return {"role": role, "content": content}


FERRY = [turn("user", "Is the ferry late?"), turn("assistant", "Yes, by an hour.")]
TIDE = [turn("user", "When is high tide?"), turn("assistant", "Soup.")]


@pytest.fixture
def run(cli, tmp_path):
    """Build, or with ``reply`` also score, a task whose test rows are these. The outcome has ``rows`` and ``lines``."""

    def call(rows, *overrides, reply=None, status=0, splits=("test",), **keys):
        (file := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        task = {"name": "mine", "instruction": "Do it.", "inputs": ["sentence"], **keys}
        data = {
            "builder": "gen_sr",
            "validation_fraction": 0,
            "tasks": [task | {"files": dict.fromkeys(splits, str(file))}],
        }
        (recipe := tmp_path / "r.yaml").write_text(dump_yaml({"output_dir": str(tmp_path / "run"), "data": data}))
        with stand_in(reply) as server:
            outcome = cli("run" if reply else "build", recipe, f"model={json.dumps(server.spec)}", *overrides)
        assert outcome.status == status, outcome.err
        outcome.rows = [] if status else rows_of(tmp_path / "run", "test")
        if reply:
            (predictions,) = (tmp_path / "run/predictions").glob("*.jsonl")
            outcome.lines = [json.loads(line) for line in predictions.read_text().splitlines()]
            metrics = record(tmp_path / "run/results.json")["scores"][0]["metrics"]
            outcome.score = next(iter(metrics.values()))["score"]
        return outcome

    return call


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def user(row):
    return row["prompt"][-1]["content"]


def test_rows_and_predictions_keep_their_ids_inputs_and_other_columns(run):
    outcome = run(SHOPS, reply=lambda call: "positive")
    expected = pick(SHOPS, "id", "sentence", "shop")
    assert pick(outcome.rows, "id", "sentence", "shop") == pick(outcome.lines, "id", "sentence", "shop") == expected


def test_rows_that_share_an_id_are_all_scored(run):
    outcome = run([row | {"id": 7} for row in SHOPS], reply=lambda call: "positive")
    assert pick(outcome.lines, "id", "origin") == [("7", "test-1"), ("7", "test-2"), ("7", "test-3")]
    assert outcome.score == pytest.approx(2 / 3)


def test_a_column_named_like_one_of_ours_is_kept_beside_it(run):
    own = {"prediction": "old", "source_prediction": "older", "task": "shops", "tags": ["a", "é"]}
    line = run([row | own for row in SHOPS], reply=lambda call: "positive").lines[0]
    assert pick([line], "prediction", "source_prediction", "source_source_prediction") == [("positive", "old", "older")]
    assert pick([line], "task", "source_task", "tags") == [("mine", "shops", '["a", "é"]')]


def test_trl_trains_on_the_rows_as_they_are_whatever_their_source_s_columns(run, tiny, tmp_path):
    import trl

    own = dict.fromkeys(("text", "messages", "labels", "input_ids", "chosen", "tools", "image", "length"), "x")
    run([row | own for row in SHOPS], splits=("train", "test"))
    rows = datasets.load_dataset(str(tmp_path / "run/dataset"), cache_dir=str(tmp_path / "cache"))["train"]
    settings = trl.SFTConfig(str(tmp_path / "out"), max_steps=1, use_cpu=True, bf16=False, save_strategy="no")
    trainer = trl.SFTTrainer(tiny("qwen2"), settings, train_dataset=rows)
    labels = trainer.data_collator([trainer.train_dataset[0]])["labels"][0]
    assert trainer.processing_class.decode(labels[labels >= 0]) == "negative<|end|>\n"
    assert trainer.train().training_loss > 0


def test_another_column_is_no_reason_to_train_again(cli, tmp_path, tiny):
    assert cli("train", write_recipe(tmp_path, tiny())).status == 0
    noted = [row | {"note": "checked"} for row in reviews(40)]
    assert "The model is up to date" in cli("train", write_recipe(tmp_path, tiny(), noted)).err
    assert rows_of(tmp_path / "run", "train")[0]["note"] == "checked"
    noted[0]["label"] = "up"
    assert "Training." in cli("train", write_recipe(tmp_path, tiny(), noted)).err


def labelled(*labels):
    return [{"sentence": f"s{at}", "label": label} for at, label in enumerate(labels)]


@pytest.mark.parametrize(
    "mark", ["NA", "NaN", "#N/A", "#VALUE!", "#DIV/0!", "null", -1, -100, -9, "?", "None", "-", "."]
)
def test_a_label_that_may_be_a_missing_value_is_asked_about(run, mark):
    rows = labelled(0, mark, 1)
    message = run(rows, status=2).err
    assert f"rows.jsonl:2: the label '{mark}' may mark a missing value" in message
    as_missing, as_class = message.split("`")[1::2]
    for advice, kept in ((as_missing, ["0", "1"]), (as_class, ["0", str(mark), "1"])):
        found = run(rows, "data.tasks.0." + advice.replace(": ", "=", 1)).rows
        assert [row["completion"][0]["content"] for row in found] == kept


@pytest.mark.parametrize(
    "labels",
    [
        (-1, 1),
        (-1, 0),
        (-1, 0, "+1"),
        (-2, -1, 0, 1, 2),
        (-3, -1, 1, 3),
        (-1, -0.5, 0, 1),
        (-10, 0, 10),
        ("+", "-"),
        ("FAVOR", "NONE"),
    ],
)
def test_minus_one_on_a_scale_is_a_label(run, labels):
    assert len(run(labelled(*labels)).rows) == len(labels)


def test_a_free_answer_that_may_be_a_missing_value_is_pointed_out(run):
    assert "'NA' at rows.jsonl:2 may mark a missing" in run(labelled("Oslo", "NA"), metric="exact_match").err


def test_labels_that_look_the_same_are_one(run):
    rows = run(labelled("\u200bpos", "ｐｏｓ", "pos\ufeff", "Pos.", "pos\0", "très mal", "tre\u0300s\xa0mal")).rows
    assert rows[0]["prompt"][0]["content"].endswith("one of: pos, très mal.")


ALPACA = [
    {"instruction": "Name a sea bird.", "output": "A gull is a sea bird."},
    {"instruction": "Name a kind of boat.", "input": "", "output": "A ferry is a kind of boat."},
    {"instruction": "Put this in the past.", "input": "The tide turns.", "output": "The tide turned."},
]
AS_ALPACA = {"inputs": ["instruction", "input"], "label": "output", "metric": "bleu"}


def test_alpaca_s_input_may_be_empty(run, tmp_path):
    assert list(map(user, run(ALPACA, splits=("train", "test"), **AS_ALPACA).rows)) == [
        "Instruction: Name a sea bird.",
        "Instruction: Name a kind of boat.",
        "Instruction: Put this in the past.\nInput: The tide turns.",
    ]
    assert len(rows_of(tmp_path / "run", "train")) == 3


def test_any_input_may_be_made_optional_and_then_needs_no_structure(run):
    rows = [row | {"sentence_fol": "Food(x1)", "shop_fol": "Shop(x1)"} for row in SHOPS]
    rows[0] |= {"shop": "", "shop_fol": ""}
    assert "`optional_inputs`" in run(rows, inputs=["sentence", "shop"]).err
    found = run(rows, "data.structure=fol", inputs=["sentence", "shop"], optional_inputs="shop").rows
    assert [user(row) for row in found if row["structure"] == "fol"][:2] == [
        "Sentence: The soup was cold.\nSentence FOL: Food(x1)",
        "Sentence: The bread was fresh.\nShop: south\nSentence FOL: Food(x1)\nShop FOL: Shop(x1)",
    ]


def test_a_chat_as_an_input_is_its_turns_as_text(run):
    share_gpt = [{"from": "human", "value": "When is high tide?"}, {"from": "gpt", "value": "Soup."}]
    rows = [{"messages": FERRY, "label": "good"}, {"messages": share_gpt, "label": "bad"}]
    assert list(map(user, run(rows, inputs="messages").rows)) == [
        "Messages: user: Is the ferry late?\nassistant: Yes, by an hour.",
        "Messages: user: When is high tide?\nassistant: Soup.",
    ]


def test_a_whole_chat_is_asked_up_to_its_last_answer(run):
    chats = [FERRY, [turn("system", "Be brief."), *FERRY, *TIDE], FERRY[:1]]
    outcome = run([{"messages": chat} for chat in chats], inputs="messages", label="messages", metric="bleu")
    assert pick(outcome.rows, "prompt", "completion") == [
        ([turn("system", "Do it."), FERRY[0]], FERRY[1:]),
        ([turn("system", "Do it.\n\nBe brief."), *FERRY, TIDE[0]], TIDE[1:]),
    ]
    assert "left out 1 test row(s): no label" in outcome.err


def test_a_chat_column_that_holds_text_is_refused(run):
    message = run([{"messages": "Hi"}], inputs="messages", label="messages", metric="bleu", status=2).err
    assert "rows.jsonl:1: has no chat in 'messages'" in message


def test_bleu_is_against_every_reference(run):
    import sacrebleu

    references, reply = ["The ferry was late. It left at dusk.", "The late ferry left at dusk."], "The late ferry left."
    rows = [{"sentence": "The ferry, which was late, left at dusk.", "label": references}]
    outcome = run(rows, metric="bleu", reply=lambda call: reply)
    assert pick(outcome.rows, "references") == [(references,)]
    assert outcome.score == pytest.approx(sacrebleu.corpus_bleu([reply], [[one] for one in references]).score / 100)


def test_numbers_are_scored_by_value_and_a_model_learns_the_worked_solution(run, tmp_path):
    solution = "Six boats have two each.\n#### 12"
    replies = {"s0": "12", "s1": "The answer is 4,000.", "s2": r"$\boxed{\frac{1}{2}}$", "s3": "8", "s4": "Many."}
    rows = labelled(solution, 4000, "0.50", 7, 9)
    outcome = run(rows, metric="numeric", splits=("train", "test"), reply=lambda call: replies[call.text[-2:]])
    assert pick(outcome.lines, "prediction", "reference", "fault") == [
        *[(number, number, None) for number in ("12", "4000", "0.5")],
        ("8", "7", None),
        (None, "9", "unreadable"),
    ]
    assert outcome.score == pytest.approx(3 / 5)
    assert rows_of(tmp_path / "run", "train")[0]["completion"][0]["content"] == solution
    assert "rows.jsonl:1: has the answer '1,5', which is not" in run(labelled("1,5"), metric="numeric", status=2).err


def test_a_solution_that_was_cut_off_is_not_right_by_its_last_number(run):
    replies = {"s0": "She has 3 and then 5", "s1": "#### 5\nThe answer is: 5\n\nTo check it"}
    outcome = run(labelled(5, 5), metric="numeric", reply=lambda call: completion(replies[call.text[-2:]], "length"))
    assert pick(outcome.lines, "prediction", "fault") == [(None, "cut_off"), ("5", "cut_off")]


def test_a_task_of_one_s_own_takes_nothing_from_a_built_in_one_of_its_name(run, tmp_path):
    outcome = run(labelled(0, 1), name="sst2")
    assert outcome.rows[0]["prompt"][0]["content"] == "Do it.\nAnswer with one of: 0, 1."
    assert record(tmp_path / "run/dataset/srllm.json")["tasks"]["sst2"]["credit"] is None


def built_in(cli, folder, name, files):
    task = json.dumps([{"name": name, "files": files}])
    outcome = cli("build", write_recipe(folder), f"data.tasks={task}", "data.structure=none")
    assert outcome.status == 0, outcome.err
    return [rows_of(folder / "run", split) for split in ("train", "validation", "test")]


def test_logic_is_not_trained_on_near_copies_of_its_test_rows(cli, tmp_path):
    tested = "Everyone in the harbour buys this rope, so it must be the best rope."
    texts = {"train": [tested.replace("Everyone", "“Everybody"), "Gulls lie.", "Owls cheat."], "test": [tested]}
    files = {
        split: write_csv(tmp_path / split, [{"argument": text, "label": "ad populum"} for text in found])
        for split, found in texts.items()
    }
    train, validation, _ = built_in(cli, tmp_path, "logic", files)
    assert {row["argument"] for row in train + validation} == {"Gulls lie.", "Owls cheat."}


def test_a_sentence_of_pubmed45_stays_in_one_split(cli, tmp_path):
    rows = [
        {"sentence": f"P{sentence} binds Q.", "interaction_tuple": ["bind", f"P{other}", "Q"], "label": other % 3}
        for sentence in range(30)
        for other in range(4)
    ]
    (file := tmp_path / "rows.json").write_text(json.dumps(rows))
    sentences = [{row["sentence"] for row in split} for split in built_in(cli, tmp_path, "pubmed45", str(file))]
    assert all(sentences) and sum(map(len, sentences)) == 30


def in_memory(folder, rows):
    task = {"name": "mood", "instruction": "Mood?", "inputs": "text", "dataset": rows}
    return Recipe.model_validate({"output_dir": str(folder), "data": {"builder": "gen_sr", "tasks": [task]}})


def moods(count, names=("calm", "angry")):
    features = datasets.Features({"text": datasets.Value("string"), "label": datasets.ClassLabel(names=list(names))})
    columns = {"text": [f"t{at}" for at in range(count)], "label": [at % 2 for at in range(count)]}
    return datasets.Dataset.from_dict(columns, features)


def test_a_dataset_in_memory_builds_and_its_saved_recipe_runs_anywhere(tmp_path):
    rows = datasets.DatasetDict(train=moods(20).select(range(4, 20)), test=moods(4).with_format("numpy"))
    first = pipeline.build(in_memory(tmp_path / "run", rows))
    assert [row["completion"][0]["content"] for row in rows_of(tmp_path / "run", "test")] == ["calm", "angry"] * 2
    shutil.move(tmp_path / "run", tmp_path / "moved")
    again = pipeline.build(load_recipe(str(tmp_path / "moved/recipe.yaml"), [f"output_dir={tmp_path / 'other'}"]))
    assert again.manifest == first.manifest
    shutil.rmtree(tmp_path / "other/inputs")
    with pytest.raises(InputError, match="is missing"):
        pipeline.build(load_recipe(str(tmp_path / "other/recipe.yaml")))


def test_a_dataset_in_memory_is_known_by_its_content(tmp_path):
    def fingerprints(rows):
        return in_memory(tmp_path, rows).data.fingerprints()

    assert fingerprints(moods(8)) == fingerprints(moods(9).filter(lambda row: row["text"] != "t8"))
    assert fingerprints(moods(8)) not in (fingerprints(moods(9)), fingerprints(moods(8, ("angry", "calm"))))


def test_what_is_not_a_dataset_or_has_a_split_of_another_name_is_refused(tmp_path):
    for rows, message in (({"dev": moods(2)}, "unknown split 'dev'"), (moods(2).to_pandas(), "is a DataFrame")):
        with pytest.raises(ValueError, match=message):
            in_memory(tmp_path, rows)


def test_results_do_not_pair_scores_that_were_decoded_differently(cli, tmp_path, tiny):
    recipe = write_recipe(tmp_path, tiny(), train=None, eval={"mode": "generate", "decoding": {"max_new_tokens": 2}})
    assert cli("eval", recipe).status == 0
    outcome = cli("eval", recipe, "eval.decoding.max_new_tokens=3", "--model", tiny("qwen2"))
    assert "2 earlier score(s)" in outcome.err
    assert {score["model"] for score in record(tmp_path / "run/results.json")["scores"]} == {tiny("qwen2")}
    assert len(list((tmp_path / "run/predictions").glob("*.jsonl"))) == 4


@pytest.mark.parametrize("cell", ["['Oslo', 'Christiania']", "['Oslo' 'Christiania']", '[{"role": "user"}]'])
def test_a_list_that_was_saved_as_text_is_pointed_out(run, cell):
    assert "rows.jsonl:2 spells a list" in run(labelled("[sic] Rome [1]", cell), metric="exact_match").err

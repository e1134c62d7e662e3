import json
import pickle
import random

import numpy as np
import pandas as pd
import penman
import pytest
import transformers
import trl

import srllm
from srllm.scoring.completions import JUDGES
from tests.support.amr_corpus import write_amr_recipe
from tests.support.camr_corpus import GRAPHS, write_camr_recipe
from tests.support.coref import STORY, STORY_CHAINS, save
from tests.support.recipes import write_recipe
from tests.support.tiny import save_tiny_t5, tiny_tokenizer

OWL = "(h / hunt-01 :ARG0 (o / owl))"


def coref_recipe(folder, tiny):
    files = {"files": {"train": save(folder, "d.txt", STORY)}, "chains": {"train": save(folder, "c.txt", STORY_CHAINS)}}
    return {"data": {"builder": "coref", "tokenizer": tiny("qwen2"), "validation_fraction": 0, **files}}


def task_recipe(metric, *rows):
    def recipe(folder, tiny):
        file = save(folder, "rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        task = {"name": "own", "instruction": "Do it.", "inputs": "text", "metric": metric, "files": {"test": file}}
        return {"data": {"builder": "gen_sr", "tasks": [task]}}

    return recipe


@pytest.mark.parametrize(
    ("metric", "recipe"),
    [
        ("smatch", lambda folder, _: write_amr_recipe(folder, {"variables": False})),
        ("smatch", lambda folder, _: write_amr_recipe(folder, {"variables": True})),
        ("bleu", lambda folder, _: write_amr_recipe(folder, {"direction": "generate"})),
        ("align_smatch", lambda folder, _: write_camr_recipe(folder)),
        ("camr_coref", coref_recipe),
        ("classification", lambda folder, _: write_recipe(folder)),
        ("exact_match", task_recipe("exact_match", {"text": "Who hunts?", "label": "the owl"})),
        ("numeric", task_recipe("numeric", {"text": "2 owls and 3?", "label": "2 + 3 = 5\n#### 5"})),
        ("record", task_recipe("record", {"text": "Who hunts?", "label": "the owl"})),
        (
            "entity_f1",
            task_recipe(
                "entity_f1",
                {"text": ["Ida", "saw", "Rome"], "label": ["B-PER", "O", "B-LOC"]},
                {"text": ["It", "rained"], "label": ["O", "O"]},
            ),
        ),
    ],
)
@pytest.mark.filterwarnings("error:align_smatch was not given")
def test_what_a_builder_writes_gets_1_and_rubbish_gets_0(tmp_path, tiny, metric, recipe):
    judge = pickle.loads(pickle.dumps(srllm.reward(metric)))
    for rows in srllm.build_dataset(recipe(tmp_path, tiny)).values():
        columns = rows.to_dict()
        chats, columns["prompts"] = columns.pop("completion"), columns.pop("prompt")
        for completions in (chats, columns["reference"]):
            assert judge(completions=completions, **columns) == pytest.approx([1] * len(rows))
        for rubbish in ("", "Zzz zzz", None, [], [{"role": "assistant", "content": None}]):
            assert judge(completions=[rubbish] * len(rows), **columns) == [0] * len(rows)


@pytest.mark.parametrize("metric", [name for name in JUDGES if name != "sql_match"])
def test_no_completion_raises(metric):
    references = {
        "smatch": OWL,
        "align_smatch": "# ::snt 猫\n(x1 / 猫)",
        "camr_coref": STORY_CHAINS,
        "entity_f1": "none",
    }
    pieces = [
        "(",
        ")",
        " / ",
        ":ARG0 ",
        "x1",
        "owl",
        "猫",
        '"',
        "\n",
        "\t",
        "\ud83d",
        "\0",
        "#",
        "<think>",
        "{",
        "9",
        ": ",
    ]
    chance = random.Random(0)
    texts = ["".join(chance.choices(pieces, k=chance.randrange(30))) for _ in range(150)] + ["(a / b :c " * 3000]
    rewards = srllm.reward(metric)(completions=texts, reference=[references.get(metric, "7")] * len(texts))
    assert len(rewards) == len(texts) and all(0 <= one <= 1 for one in rewards)


def test_a_hedge_between_labels_is_never_rewarded():
    replies = ["up", "Answer: Up.", "The review is up.", "up or down", "down"]
    prompts = [[{"role": "system", "content": "Up?\nAnswer with one of: down, up."}]] * 5
    for options, columns, expected in [
        ({}, {"prompts": prompts}, [1, 1, 1, 0, 0]),
        ({"labels": ["up", "down"]}, {}, [1, 1, 1, 0, 0]),
        ({}, {}, [1, 1, 0, 0, 0]),
    ]:
        assert srllm.reward("accuracy", **options)(completions=replies, reference=["up"] * 5, **columns) == expected


def test_align_smatch_takes_a_sentence_s_length_from_the_prompt():
    gold = GRAPHS["风 停 ， 雨 落"]
    rows = {"completions": [gold.replace("x9", "x7"), gold.replace("x9", "x3")], "reference": [gold] * 2}
    exact = srllm.score("align_smatch", rows["completions"][1:], [gold], lengths=[5])["f1"]
    assert (
        srllm.reward("align_smatch")(prompts=["x1_风 x2_停 x3_， x4_雨 x5_落"] * 2, **rows) == [1, exact] and exact < 1
    )
    with pytest.warns(srllm.SrllmWarning, match="estimates their lengths"):
        assert srllm.reward("align_smatch")(completions=[gold], reference=[gold]) == [1]


def test_a_query_is_judged_against_its_own_database(tmp_path):
    schema = {"db_id": "zoo", "table_names_original": ["owl"], "column_names_original": [[-1, "*"], [0, "a"], [0, "b"]]}
    schema |= {"column_types": ["text"] * 3, "primary_keys": [], "foreign_keys": []}
    judge = srllm.reward("sql_match", schemas=save(tmp_path, "tables.json", json.dumps([schema])))
    replies = ["```sql\nselect b, a from owl\n```", "SELECT a FROM owl", "SELECT ("]
    assert judge(completions=replies, reference=["SELECT a, b FROM owl"] * 3, db_id=["zoo"] * 3) == [1, 0, 0]


def test_a_row_of_another_task_is_passed_over_and_a_broken_reference_is_the_user_s_to_mend():
    assert srllm.reward("smatch")(completions=[OWL, OWL], reference=[None, OWL]) == [None, 1]
    with pytest.raises(srllm.InputError, match="`reference` '\\(h / hunt-01'"):
        srllm.reward("smatch")(completions=[OWL], reference=["(h / hunt-01"])
    with pytest.raises(srllm.InputError, match="no column `reference`"):
        srllm.reward("smatch")(completions=[OWL], answer=[OWL])
    with pytest.raises(srllm.InputError, match="Did you mean 'labels'"):
        srllm.reward("accuracy", label=["up"])


def test_a_real_grpo_trainer_takes_the_dataset_and_the_reward(tmp_path, tiny):
    rows = srllm.build_dataset(write_amr_recipe(tmp_path, {"instruction": "Parse."}))["train"]
    seen = []

    def rollout(completions, reference, **columns):
        """A random model writes no graph, so the gold is scored too, with all that TRL passes."""
        seen.extend(srllm.reward("smatch")(completions=reference, reference=reference, **columns))
        return [0.0] * len(completions)

    settings = {"max_steps": 2, "per_device_train_batch_size": 2, "num_generations": 2, "max_completion_length": 8}
    args = trl.GRPOConfig(
        str(tmp_path / "out"), use_cpu=True, bf16=False, report_to="none", logging_steps=1, **settings
    )
    trainer = trl.GRPOTrainer(tiny("qwen2"), [srllm.reward("smatch"), rollout], args, train_dataset=rows)
    assert trainer.train().global_step == 2
    assert 0 <= trainer.state.log_history[0]["rewards/smatch/mean"] < 1 and seen == [1] * 4


def test_a_real_seq2seq_trainer_takes_compute_metrics(tmp_path):
    folder = save_tiny_t5(tmp_path / "t5", ["hunt-01", ":ARG0", "owl"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    rows = [tokenizer("Owls hunt.", text_target=graph) for graph in ["( hunt-01 :ARG0 ( owl))"] * 3]
    settings = {"max_steps": 30, "learning_rate": 0.02, "predict_with_generate": True, "generation_max_length": 20}
    trainer = transformers.Seq2SeqTrainer(
        transformers.AutoModelForSeq2SeqLM.from_pretrained(folder),
        transformers.Seq2SeqTrainingArguments(str(tmp_path / "out"), use_cpu=True, report_to="none", **settings),
        transformers.DataCollatorForSeq2Seq(tokenizer),
        train_dataset=rows,
        eval_dataset=rows,
        compute_metrics=srllm.compute_metrics("smatch", tokenizer),
    )
    before = trainer.evaluate()
    trainer.train()
    assert before["eval_f1"] < 0.5 and trainer.evaluate()["eval_f1"] == 1


def test_padding_a_truncated_reference_and_logits():
    tokenizer = tiny_tokenizer()

    def padded(*texts):
        return np.array([(ids + [-100] * 40)[:40] for ids in tokenizer(list(texts)).input_ids])

    judge = srllm.compute_metrics("smatch", tokenizer)
    with pytest.warns(srllm.SrllmWarning, match="left out 1 of 3 references"):
        scores = judge(transformers.EvalPrediction(padded(OWL, "Sorry", OWL), padded(OWL, OWL, OWL[:-4])))
    assert scores == {"f1": pytest.approx(2 / 3), "precision": 1, "recall": 0.5, "unreadable": 1, "skipped": 1}
    labels = srllm.compute_metrics("accuracy", tokenizer)((padded("It is up.", "up"), padded("up", "down")))
    assert labels == {"accuracy": 0.5, "macro_f1": pytest.approx(1 / 3), "unreadable": 0}
    with pytest.raises(srllm.InputError, match="predict_with_generate"):
        judge(((np.zeros((1, 40, 9)),), padded(OWL)))


def test_a_reward_reads_the_columns_of_a_shuffled_dataframe():
    def chat(role, content):
        return np.array([{"role": role, "content": content}])

    rows = {
        "prompts": [chat("system", "Answer with one of: up, down."), chat("system", "Answer with one of: yes, no.")],
        "completions": [chat("assistant", "It is up."), chat("assistant", "It is yes.")],
        "reference": ["up", "no"],
    }
    frame = pd.DataFrame(rows, index=[7, 0])
    assert srllm.reward("accuracy")(**frame) == [1, 0]
    assert srllm.reward("accuracy")(completions=[chat("assistant", "up")], reference=["up"]) == [1]
    assert srllm.reward("accuracy", labels=np.array([0, 1]))(["1", "0"], np.array([1, 1])) == [1, 0]
    several = [np.array(["an owl", "a bird"])]
    assert srllm.reward("exact_match")(["a bird"], several) == [1]
    assert srllm.reward("exact_match")(["a bird"], ["an owl"], references=several) == [1]


def test_a_reward_takes_penman_graphs_and_the_gaps_of_pandas():
    graph = penman.decode(OWL)
    found = srllm.reward("smatch")([OWL, graph, pd.NA, OWL, OWL], [graph, OWL, OWL, np.nan, pd.NA])
    assert found == [1, 1, 0, None, None]


def test_skip_broken_gives_no_reward_for_a_broken_reference():
    with pytest.raises(srllm.InputError, match="skip_broken=True"):
        srllm.reward("smatch")([OWL], ["(h / hunt-01"])
    with pytest.warns(srllm.SrllmWarning, match="gave no reward"):
        assert srllm.reward("smatch", skip_broken=True)([OWL, OWL], ["(h / hunt-01", OWL]) == [None, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: srllm.reward("smatch", time_limit="1"), "`time_limit` must be"),
        (lambda: srllm.reward("smatch", time_limit=0), "`time_limit` must be"),
        (lambda: srllm.reward("accuracy")("up", "up"), "`completions` takes a list"),
        (lambda: srllm.reward("smatch")([OWL], [OWL], prompts=[]), "0 of `prompts`"),
        (lambda: srllm.compute_metrics("smatch", tiny_tokenizer())(([[1]], None)), "column `labels`"),
    ],
)
def test_a_wrong_argument_of_a_reward_is_named(call, message):
    with pytest.raises(srllm.InputError, match=message):
        call()


def test_a_graph_that_is_not_grounded_in_its_sentence_earns_less():
    ida = '(p / person :name (n / name :op1 "Ida"))'
    rows = {"completions": [ida, ida.replace("Ida", "Eve"), ida.replace("Ida", "Ada")], "reference": [ida] * 3}
    plain = srllm.reward("smatch")(prompts=["eve's sister"] * 3, **rows)
    assert srllm.reward("smatch", fault_penalty=0.5)(prompts=["eve's sister"] * 3, **rows) == [
        1,
        plain[1],
        plain[2] / 2,
    ]

    gold = GRAPHS["船 象 叶子"]  # whose 像-01 is not in the sentence either
    rows = {
        "completions": [gold, gold.replace(":arg1", ":arg2"), gold.replace("叶子", "石头")],
        "reference": [gold] * 3,
    }
    plain = srllm.reward("align_smatch")(prompts=["x1_船 x2_象 x3_叶子"] * 3, **rows)
    strict = srllm.reward("align_smatch", fault_penalty=1)(prompts=["x1_船 x2_象 x3_叶子"] * 3, **rows)
    assert strict == [1, plain[1], 0] and plain[2] > 0
    with pytest.raises(srllm.InputError, match="only for smatch and align_smatch"):
        srllm.reward("bleu", fault_penalty=0.5)

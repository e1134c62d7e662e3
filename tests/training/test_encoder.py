import json
import shutil

import pytest
import torch
from safetensors.torch import load_file

import srllm
from srllm.parsing.encoder.network import EncoderParser
from srllm.training.data import LengthBuckets
from srllm.training.encoder import QuickDropout
from tests.support.amr_corpus import GRAPHS as ENGLISH
from tests.support.amr_corpus import write_amr_recipe, write_corpus
from tests.support.camr_corpus import GRAPHS, write_camr_recipe
from tests.support.forking import forked
from tests.support.recipes import record, rows_of, write_recipe
from tests.support.tiny import save_tiny_encoder

MEMORISE = {"max_steps": 200, "learning_rate": 1e-4, "per_device_train_batch_size": 6, "bf16": False}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"), hidden_size=64, hidden_dropout_prob=0)


@pytest.fixture(scope="module")
def chinese(encoder, tmp_path_factory):
    """The folder of a run that has learnt the six Chinese graphs."""
    folder = tmp_path_factory.mktemp("chinese")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SRLLM_CACHE", str(folder / "cache"))
        srllm.run(write_camr_recipe(folder, model=encoder, train=GRAPHS), {"train": MEMORISE})
    return folder / "run"


def test_it_learns_chinese_graphs_and_the_untrained_encoder_is_not_scored(chinese):
    results = record(chinese / "results.json")
    assert {one["model"] for one in results["scores"]} == {"tuned"}
    raw = results["scores"][0]
    assert (raw["condition"], raw["metrics"]["f1"]["score"]) == ("raw", 1)
    assert not any(raw["faults"].values()) and results["training"]["expressible"] == 1


def test_the_checkpoint_is_a_pretrained_model(chinese):
    network = EncoderParser.from_pretrained(chinese / "model")
    torch.testing.assert_close(network.state_dict(), load_file(chinese / "model" / "model.safetensors"))


def test_raw_text_is_segmented_and_a_long_or_foreign_sentence_keeps_its_place(cli, chinese, tmp_path):
    (file := tmp_path / "raw.txt").write_text(f"她买三本书\n{'猫跑，' * 40}\nOwls hunt.\n", encoding="utf-8")
    outcome = cli("parse", file, "--structure", "camr", "--model", chinese / "model", "--json")
    first, long, foreign = map(json.loads, outcome.out.splitlines())
    assert first["tokens"] == ["她", "买", "三", "本", "书"] and first["camr"] == GRAPHS["她 买 三 本 书"]
    assert long["camr"] is None and "context holds 128" in long["error"]
    assert foreign["camr"] is None and "not Chinese" in foreign["error"]


def test_it_votes_beside_a_language_model_on_raw_sentences(cli, chinese, tiny, tmp_path):
    (file := tmp_path / "raw.txt").write_text("7\t她买三本书\n", encoding="utf-8")
    voters = [str(chinese / "model")] * 2
    recipe = write_camr_recipe(tmp_path, model=tiny(), predict={"input": str(file), "models": voters})
    outcome = cli("run", recipe, "eval={conditions: raw, decoding: {max_new_tokens: 4}}")
    assert outcome.status == 0, outcome.err
    submission = tmp_path / "run" / "submissions" / "raw"
    assert (submission / "max_len.txt").read_text() == "7\t5\n"
    assert "7\tx2\t买-01\t-\t:arg1\t-\t-\tx5\t书\t-" in (submission / "tuples.txt").read_text(encoding="utf-8")


def test_it_labels_raw_text_as_silver_rows(cli, chinese, tmp_path):
    (file := tmp_path / "raw.txt").write_text("她买三本书。老师说他累\n目录\n她买三本书。\n", encoding="utf-8")
    silver = json.dumps({"files": str(file), "parser": str(chinese / "model")})
    assert cli("build", write_camr_recipe(tmp_path), f"data.silver={silver}").status == 0
    (row,) = (row for row in rows_of(tmp_path / "run", "train") if row["id"].startswith("silver-"))
    file.write_text("她买三本书。\n", encoding="utf-8")
    parsed = cli("parse", file, "--structure", "camr", "--model", chinese / "model", "--to", "linear").out
    assert row["prompt"][-1]["content"] == "x1_她 x2_买 x3_三 x4_本 x5_书 x6_。"
    assert row["completion"][0]["content"] == parsed.strip()
    report = record(tmp_path / "run" / "dataset" / "srllm.json")["report"]["parse_camr"]["silver"]
    assert [report[key] for key in ("pairs", "held_out", "not_sentences", "repeated")] == [1, 1, 1, 1]
    assert "Model-labelled" in (tmp_path / "run" / "dataset" / "README.md").read_text(encoding="utf-8")


def test_it_learns_english_graphs_and_parses_from_python(cli, encoder, tmp_path):
    silver = write_corpus(
        tmp_path / "silver.amr", {"Bats nap.": "(n / nap-01 :ARG0 (b / bat)", "Owls hunt.": "(h / x)"}
    )
    recipe = write_amr_recipe(tmp_path, {"silver": {"graphs": silver}}, model=encoder, train=MEMORISE)
    assert cli("run", recipe).status == 0
    results = record(tmp_path / "run" / "results.json")
    assert results["scores"][0]["metrics"]["f1"]["score"] == 1
    silver = results["dataset"]["report"]["parse_amr"]["silver"]
    assert (silver["pairs"], silver["repaired"], silver["held_out"]) == (1, 1, 1)
    parse = srllm.load_parser("amr", model=str(tmp_path / "run" / "model"))
    assert srllm.score("smatch", parse(["Cats try to fly."]), [ENGLISH["Cats try to fly."]])["f1"] == 1
    (texts := tmp_path / "texts.txt").write_text("猫在睡觉\n", encoding="utf-8")
    assert "Chinese script" in cli("parse", texts, "--structure", "amr", "--model", tmp_path / "run" / "model").err


def test_it_resumes_to_the_same_weights_and_keeps_its_most_accurate_step(cli, encoder, tmp_path):
    train = MEMORISE | {"max_steps": 6, "eval_steps": 2, "save_total_limit": 9, "per_device_train_batch_size": 2}
    recipe = write_camr_recipe(tmp_path, model=encoder, early_stopping={"patience": 9})
    command = [
        "train",
        recipe,
        f"train={json.dumps(train)}",
        "data.validation_fraction=0.3",
        "train.save_only_model=false",
    ]
    assert cli(*command).status == 0
    summary = record(tmp_path / "run" / "model" / "srllm.json")["training"]
    accuracies = {one["step"]: one["eval_accuracy"] for one in summary["history"] if "eval_accuracy" in one}
    assert summary["best_step"] == max(accuracies, key=accuracies.get)

    last = tmp_path / "run" / "checkpoints" / "checkpoint-6"
    unbroken = load_file(shutil.move(last, tmp_path) + "/model.safetensors")
    shutil.rmtree(tmp_path / "run" / "model")
    assert "Resuming from checkpoint-4" in cli(*command).err
    torch.testing.assert_close(load_file(last / "model.safetensors"), unbroken)


def test_a_trained_parser_goes_on_from_its_weights(cli, chinese, tmp_path):
    recipe = write_camr_recipe(tmp_path, model=str(chinese / "model"), eval={"conditions": "raw"})
    assert cli("run", recipe, "train={max_steps: 1, learning_rate: 1.0e-6}").status == 0
    scores = record(tmp_path / "run" / "results.json")["scores"]
    assert [(one["model"], one["metrics"]["f1"]["score"]) for one in scores] == [("untuned", 1), ("tuned", 1)]


@pytest.mark.parametrize(("asked", "kept"), [(2, 2), (8, 3), (None, 3)])
def test_a_recipe_may_keep_only_the_lowest_layers(encoder, tmp_path, asked, kept):
    train = {"max_steps": 1, "model_init_kwargs": {"num_hidden_layers": asked}}
    srllm.run(write_camr_recipe(tmp_path, model=encoder, train=GRAPHS), {"train": train})
    assert len(EncoderParser.from_pretrained(tmp_path / "run" / "model").encoder.encoder.layer) == kept


@pytest.mark.parametrize("setting", ["num_hidden_layers=0", "num_hidden_layers=some", "hidden_size=8"])
def test_no_other_change_to_the_encoder_is_taken(cli, encoder, tmp_path, setting):
    recipe = write_camr_recipe(tmp_path, model=encoder, train=GRAPHS)
    assert "takes only `num_hidden_layers`" in cli("train", recipe, f"train.model_init_kwargs.{setting}").err


def test_what_an_encoder_cannot_do_is_refused(cli, encoder, chinese, tmp_path):
    assert "learns only to parse" in cli("train", write_recipe(tmp_path, encoder)).err
    assert (
        "without an adapter"
        in cli("train", write_amr_recipe(tmp_path, model=encoder, train={}), "model.use_peft=true").err
    )
    assert (
        "cannot go on with parse_amr"
        in cli("train", write_amr_recipe(tmp_path, model=str(chinese / "model"), train={})).err
    )
    (file := tmp_path / "raw.txt").write_text("猫 跑\n", encoding="utf-8")
    assert "has not learnt to parse" in cli("parse", file, "--structure", "camr", "--model", encoder).err


@pytest.mark.parametrize(("epochs", "passes"), [(1, 1), (2, 1), (3, 1), (6, 2)])
def test_silver_rows_are_seen_once_in_three_epochs_and_the_others_in_each(epochs, passes):
    sampler, seen = LengthBuckets([5] * 10, 2, 0, silver=range(4, 10), epochs=epochs), []
    for sampler.epoch in range(epochs):
        seen += sampler
    assert sorted(seen) == sorted([*range(4)] * epochs + [*range(4, 10)] * passes)
    assert len(sampler) * epochs == len(seen)


def test_quick_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, ones = QuickDropout(0.2), torch.ones(101, 399)
    assert dropout(ones).unique().tolist() == [0, 1.25] and dropout(ones).mean() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(ones) is ones


def test_training_ends_without_silver_rows():
    sampler = LengthBuckets([5] * 60, 2, 0, silver=range(20, 60), epochs=8)
    sampler.epoch = 7
    assert max(sampler) < 20


@pytest.mark.slow
def test_two_processes_train_and_score(encoder, tmp_path):
    recipe = write_camr_recipe(tmp_path, model=encoder, eval={"conditions": "raw", "batch_size": 2})
    ended = forked("run", recipe, "train={max_steps: 3, per_device_train_batch_size: 1}", processes=2)
    assert [one.status for one in ended] == [0, 0], ended[0].err + ended[1].err
    assert record(tmp_path / "run" / "results.json")["training"]["processes"] == 2

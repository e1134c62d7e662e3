import json

import pytest
import torch
import transformers
from safetensors.torch import load_file

from srllm.data.dataset import BuiltDataset
from srllm.models.causal import CausalModel
from srllm.models.config import LocalSpec
from srllm.runs import pipeline
from srllm.runs.recipe import load_recipe
from srllm.training.base import Reporter
from srllm.training.sft import FineTuning
from tests.support.recipes import record, reviews, rows_of, write_recipe
from tests.support.tiny import FAMILIES, save_tiny_model

LORA = ["model.use_peft=true", "model.lora_target_modules=all-linear"]


def prepared(folder, model, *overrides):
    recipe = load_recipe(write_recipe(folder, model), overrides)
    return FineTuning(recipe.training_job(), BuiltDataset.open(pipeline.build(recipe).folder), folder / "steps", folder)


def trained(cli, recipe, *overrides):
    outcome = cli("train", recipe, *overrides)
    assert outcome.status == 0, outcome.err
    return outcome


@pytest.mark.parametrize("family", FAMILIES)
def test_loss_falls_on_the_answer_and_one_stop_token_after_the_inference_prompt(tiny, tmp_path, family):
    trainer = prepared(tmp_path, tiny(family)).trainer
    tokenizer, rows = trainer.processing_class, rows_of(tmp_path / "run", "train")
    batch = trainer.data_collator(list(trainer.train_dataset))
    assert not batch["attention_mask"].all(), "the batch should hold padding"
    prompts = CausalModel(LocalSpec(model_name_or_path=tiny(family))).chat.prompt_ids([row["prompt"] for row in rows])
    for row, prompt, tokens, labels in zip(rows, prompts, batch["input_ids"], batch["labels"], strict=True):
        assert tokenizer.decode(labels[labels != -100]) == row["completion"][0]["content"] + "<|end|>"
        assert tokens[: (labels != -100).int().argmax()].tolist() == prompt
        assert tokens.tolist().count(tokenizer.bos_token_id) == (family == "llama")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_tuned_model_answers_and_stops_with_transformers_alone(cli, tiny, tmp_path, family):
    trained(cli, write_recipe(tmp_path, tiny(family)), "train.max_steps=40", "data.structure=none")
    folder = tmp_path / "run" / "model"
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    prompts = record(folder / "srllm.json")["tasks"]["reviews"]["prompts"]["none"]
    messages = [{"role": role, "content": text.format(text="n77 is good")} for role, text in prompts.items()]
    inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
    written = transformers.AutoModelForCausalLM.from_pretrained(folder).generate(**inputs, max_new_tokens=20)
    assert tokenizer.decode(written[0, inputs["input_ids"].shape[1] :]) == "up<|end|>"


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("quantized", [False, True], ids=["lora", "qlora"])
def test_an_adapter_trains_and_changes_the_scores(cli, tiny, tmp_path, family, quantized):
    outcome = cli("run", write_recipe(tmp_path, tiny(family)), *LORA, f"model.load_in_4bit={quantized}")
    assert outcome.status == 0, outcome.err
    run = tmp_path / "run"
    assert not (run / "model" / "model.safetensors").exists()
    before, after = (
        json.loads((run / "predictions" / f"{name}.reviews.none.likelihood.jsonl").read_text().splitlines()[0])
        for name in ("untuned", "tuned")
    )
    assert after["likelihoods"]["down"] > before["likelihoods"]["down"]


def test_qlora_really_quantizes(tiny, tmp_path):
    model = prepared(tmp_path, tiny(), *LORA, "model.load_in_4bit=true").trainer.model
    assert any(type(weight).__name__ == "Params4bit" for weight in model.parameters())
    assert all("lora" in name for name, weight in model.named_parameters() if weight.requires_grad)


def test_early_stopping_keeps_the_best_step(cli, tiny, tmp_path):
    # Validation labels are the reverse of the training labels, so their loss must turn upward.
    reverse = [row | {"label": {"up": "down", "down": "up"}[row["label"]]} for row in reviews(8, start=500)]
    recipe = write_recipe(tmp_path, tiny(), test_rows=reverse, early_stopping={"patience": 2})
    trained(cli, recipe, "data.tasks.0.files.validation=test.csv", "train.max_steps=200", "train.eval_steps=5")
    summary = record(tmp_path / "run" / "model" / "srllm.json")["training"]
    losses = {entry["step"]: entry["eval_loss"] for entry in summary["history"] if "eval_loss" in entry}
    best = min(losses, key=losses.get)
    assert (summary["stopped_early"], summary["best_step"], summary["steps"]) == (True, best, best + 10)
    kept = load_file(tmp_path / "run" / "checkpoints" / f"checkpoint-{best}" / "model.safetensors")
    torch.testing.assert_close(load_file(tmp_path / "run" / "model" / "model.safetensors"), kept)


def test_a_run_that_was_cut_off_resumes_to_the_same_weights(cli, tiny, tmp_path, monkeypatch):
    recipe, run = write_recipe(tmp_path, tiny()), tmp_path / "run"
    settings = [*LORA, "train.max_steps=20", "train.save_steps=5"]
    trained(cli, recipe, *settings, f"output_dir={tmp_path / 'unbroken'}")

    def die(self, args, state, control, **_):
        if state.global_step == 13:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Reporter, "on_step_end", die)
        assert cli("train", recipe, *settings).status == 130
    assert not (run / "model").exists()
    (run / "checkpoints" / "checkpoint-15").mkdir()  # as if it had died while saving
    assert "Resuming from checkpoint-10" in trained(cli, recipe, *settings).err
    weights = (load_file(folder / "model" / "adapter_model.safetensors") for folder in (run, tmp_path / "unbroken"))
    torch.testing.assert_close(*weights)


def test_checkpoints_of_other_settings_are_not_resumed(cli, tiny, tmp_path):
    recipe = write_recipe(tmp_path, tiny())
    trained(cli, recipe)
    trained(cli, recipe, "train.learning_rate=0.001")
    assert record(tmp_path / "run" / "model" / "srllm.json")["training"]["resumed_from"] is None


def test_overlong_rows_are_refused_or_counted_but_never_cut(cli, tiny, tmp_path):
    rows = reviews(40)
    rows[3]["text"] = "long " * 100
    recipe = write_recipe(tmp_path, tiny(), train_rows=rows)
    settings = ["train.max_length=300", "data.validation_fraction=0"]
    refused = cli("train", recipe, *settings)
    assert refused.status == 2
    assert "1 of 40 train rows are longer than train.max_length, 300 tokens. The longest is train-4" in refused.err
    trained(cli, recipe, *settings, "overlong=skip")
    summary = record(tmp_path / "run" / "model" / "srllm.json")["training"]
    assert (summary["rows"], summary["overlong"]) == ({"train": 39}, {"train": 1})


def test_a_row_past_trl_s_default_length_is_kept_whole(tiny, tmp_path):
    trainer = prepared(tmp_path, tiny(), f"data.tasks.0.instruction={'Up? ' * 300}").trainer
    assert len(trainer.train_dataset) == 32
    assert min(len(row["input_ids"]) for row in trainer.train_dataset) > 1200


@pytest.mark.parametrize("key", ["packing", "padding_free"])
def test_packing_is_off_without_flash_attention(tiny, tmp_path, key):
    trainer = prepared(tmp_path, tiny(), f"train.{key}=true").trainer
    assert next(iter(trainer.get_train_dataloader()))["attention_mask"].shape[0] == 4
    assert len(trainer.train_dataset) == 32


def test_an_answer_that_the_tokenizer_cannot_spell_is_reported(cli, tmp_path):
    # The tokenizer of this model lacks one byte of ∃, as T5's lacks the whole character.
    model = tmp_path / "lacking"
    save_tiny_model(model)
    saved = record(model / "tokenizer.json")
    saved["model"]["vocab"]["unused"] = saved["model"]["vocab"].pop("â")
    (model / "tokenizer.json").write_text(json.dumps(saved))
    outcome = cli("train", write_recipe(tmp_path, str(model)), "data.tasks.0.labels={up: ∃, down: none}")
    assert outcome.status == 2
    assert "cannot spell '∃'" in outcome.err

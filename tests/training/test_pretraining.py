import pytest
import safetensors.torch
import torch

from srllm.runs import pipeline
from srllm.runs.recipe import load_recipe
from srllm.training.pretraining import Pretraining
from srllm.training.sft import FineTuning
from tests.support.recipes import record, rows_of, write_recipe

PRETRAIN = {"max_steps": 2, "learning_rate": 0.01, "per_device_train_batch_size": 4}


def documents(recipe, folder):
    recipe = load_recipe(recipe)
    trainer = Pretraining(recipe.training_job(), pipeline.build(recipe), folder / "checkpoints", folder).trainer
    assert all(row["labels"] == row["input_ids"] for row in trainer.train_dataset)
    return trainer.processing_class.batch_decode(trainer.train_dataset["input_ids"][:])


def weights(folder):
    (file,) = folder.glob("*.safetensors")
    return safetensors.torch.load_file(file)


def test_by_default_it_reads_the_rows_inputs_and_structures_without_their_answers(tmp_path, tiny):
    found = documents(write_recipe(tmp_path, tiny(), pretrain={}), tmp_path)
    assert found == [f"<s>{row['prompt'][-1]['content']}</s>" for row in rows_of(tmp_path / "run", "train")]
    assert sum("FOL" in text for text in found) == len(found) / 2


def test_it_reads_files_of_structures_and_names_a_broken_one(cli, tmp_path, tiny):
    (tmp_path / "graphs.amr").write_text("# ::snt Owls.\n(o / owl\n  :quant 2)\n\n(v / vole)\n")
    (tmp_path / "trees.txt").write_text("(S (NN owl))\n")
    recipe = write_recipe(tmp_path, tiny(), pretrain={"files": {"amr": "graphs.amr", "pst": ["trees.txt"]}})
    assert documents(recipe, tmp_path) == ["<s>(o / owl :quant 2)</s>", "<s>(v / vole)</s>", "<s>(S (NN owl))</s>"]
    (tmp_path / "trees.txt").write_text("(S (NN owl))\n(S (NN vole)\n")
    assert "trees.txt:2: " in cli("train", recipe).err
    assert "unknown structure 'ccg'" in cli("train", recipe, "pretrain.files.ccg=x").err


@pytest.mark.parametrize("adapter", ["false", "true"])
def test_fine_tuning_starts_from_what_pretraining_learnt(cli, tmp_path, tiny, adapter):
    recipe = write_recipe(tmp_path, tiny(), pretrain=PRETRAIN)
    both, alone = tmp_path / "run", tmp_path / "alone"
    assert cli("train", recipe, f"model.use_peft={adapter}", "train.learning_rate=1e-9").status == 0
    assert cli("train", recipe, f"model.use_peft={adapter}", "train=null", f"output_dir={alone}").status == 0
    torch.testing.assert_close(weights(both / "model"), weights(alone / "model"))
    training = record(both / "model/srllm.json")["training"]
    assert (training["steps"], training["pretraining"]["steps"]) == (2, 2)
    assert "pretraining" not in record(alone / "model/srllm.json")["training"]


def test_a_run_cut_off_after_pretraining_does_not_pretrain_again(cli, tmp_path, tiny, monkeypatch):
    recipe = write_recipe(tmp_path, tiny(), pretrain=PRETRAIN)
    with monkeypatch.context() as patch:
        patch.setattr(Pretraining, "run", FineTuning.run, raising=False)
        patch.setattr(FineTuning, "run", lambda *_: 1 / 0, raising=False)
        with pytest.raises(ZeroDivisionError):
            pipeline.train(load_recipe(recipe))
    resumed = cli("train", recipe)
    assert (resumed.status, "Pretraining." in resumed.err, "Fine-tuning." in resumed.err) == (0, False, True)

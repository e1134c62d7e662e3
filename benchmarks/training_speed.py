"""Non-padding tokens a second on a 50/50 mixture: srllm against a default SFTTrainer, at the same batch size."""

import sys
import tempfile
import time
from pathlib import Path

import datasets
import transformers
import trl

from srllm.runs import pipeline
from srllm.runs.recipe import load_recipe
from srllm.training.sft import FineTuning

FLOOR = 1.3
BATCH = 8
SETTINGS = [
    "data.tasks.0.max_rows=40",
    "data.tasks.1.max_rows=24",
    "data.validation_fraction=0",
    f"train.per_device_train_batch_size={BATCH}",
    "train.save_strategy=no",
]


def tokens_a_second(trainer) -> float:
    trainer.remove_callback(transformers.PrinterCallback)
    tokens = sum(len(row["input_ids"]) for row in trainer.train_dataset)
    started = time.perf_counter()
    trainer.train()
    return tokens / (time.perf_counter() - started)


def plain_trainer(recipe, rows, folder, **changes):
    """TRL's defaults, with the same model, adapter, rows and batch size."""
    model = trl.ModelConfig(**recipe.model)
    arguments = trl.SFTConfig(
        output_dir=folder,
        per_device_train_batch_size=BATCH,
        num_train_epochs=1,
        use_cpu=True,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        **changes,
    )
    return trl.SFTTrainer(
        model.model_name_or_path, arguments, train_dataset=rows, peft_config=trl.get_peft_config(model)
    )


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        recipe = load_recipe("quickstart", [*SETTINGS, f"output_dir={folder}/run", "train.use_cpu=true"])
        dataset = pipeline.build(recipe)
        rows = datasets.Dataset.from_parquet(str(dataset.file("train")), cache_dir=folder)
        rows = rows.select_columns(["prompt", "completion"])
        tuning = FineTuning(recipe.training_job(), dataset, Path(folder, "ours"), Path(folder))
        # Whichever trainer came first would otherwise pay for the process's first use of memory and of each kernel.
        tokens_a_second(plain_trainer(recipe, rows, folder, max_steps=2, activation_checkpointing=False))
        ours = tokens_a_second(tuning.trainer)
        default = tokens_a_second(plain_trainer(recipe, rows, folder))
        same = {"bf16": tuning.trainer.args.bf16, "activation_checkpointing": False}
        alike = tokens_a_second(plain_trainer(recipe, rows, folder, **same))
    print(f"{len(rows)} rows in batches of {BATCH}; non-padding tokens a second")
    print(f"srllm: {ours:.0f}")
    print(f"default SFTTrainer: {default:.0f}; srllm is {ours / default:.2f} times as fast (floor {FLOOR})")
    print(f"SFTTrainer with our precision and no checkpointing: {alike:.0f}; srllm is {ours / alike:.2f} times as fast")
    return ours / default < FLOOR


if __name__ == "__main__":
    sys.exit(main())

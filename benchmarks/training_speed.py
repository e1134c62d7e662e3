"""Non-padding tokens a second on a 50/50 mixture: srllm against a default SFTTrainer, in alternating rounds."""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import datasets
import transformers
import trl

from srllm.models.checkpoint import fast_matmul
from srllm.runs import pipeline
from srllm.runs.recipe import load_recipe
from srllm.training.sft import FineTuning

FLOOR = 1.3
BATCH, ROUNDS = 4, 3
SETTINGS = [
    "data.tasks.0.max_rows=10",
    "data.tasks.1.max_rows=6",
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

        def ours():
            scratch = Path(tempfile.mkdtemp(dir=folder))
            with fast_matmul():
                return tokens_a_second(FineTuning(recipe.training_job(), dataset, scratch, scratch).trainer)

        def plain(**changes):
            return tokens_a_second(plain_trainer(recipe, rows, folder, **changes))

        # Whichever trainer came first would otherwise pay for the process's first use of memory and of each kernel.
        plain(max_steps=1)
        print(f"{len(rows)} rows in batches of {BATCH}; non-padding tokens a second")
        ratios = []
        for turn in range(ROUNDS):
            speed = {way: way() for way in ((plain, ours) if turn % 2 else (ours, plain))}
            ratios.append(speed[ours] / speed[plain])
            print(f"srllm: {speed[ours]:.0f}; default SFTTrainer: {speed[plain]:.0f}; ratio {ratios[-1]:.2f}")
    print(f"in the median round, srllm is {median(ratios):.2f} times as fast (floor {FLOOR})")
    return median(ratios) < FLOOR


if __name__ == "__main__":
    sys.exit(main())

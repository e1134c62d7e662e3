"""Does a parse tree in the prompt help a small model to judge reviews?

This trains with trees and without them, at each seed, and tests the difference. The rows are srllm's model-labelled
sample, which shows the job and is no benchmark: put your own in their place.
"""

import argparse
from pathlib import Path

from datasets import Dataset, DatasetDict

import srllm

options = argparse.ArgumentParser(description=__doc__)
options.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
options.add_argument("--seeds", type=int, default=3)
arguments = options.parse_args()

sample = Path(__file__).parents[1] / "recipes" / "sample"
rows = DatasetDict({split: Dataset.from_json(str(sample / f"sentiment-{split}.jsonl")) for split in ("train", "test")})
task = {
    "name": "sentiment",
    "instruction": "Is the review positive or negative?",
    "inputs": ["sentence"],
    "dataset": rows.select_columns(["sentence", "label"]),  # spaCy makes the trees
}
recipe = {
    "output_dir": "runs/does-structure-help",
    "data": {"builder": "gen_sr", "structure": "pst", "parser": "spacy", "tasks": [task]},
    "model": {"model_name_or_path": arguments.model, "use_peft": True, "lora_target_modules": "all-linear"},
    "train": {"learning_rate": 5e-4, "num_train_epochs": 1, "per_device_train_batch_size": 4},
    "eval": {"baseline": False},
}

# What the model will see. TRL's trainers take this DatasetDict as it is.
built = srllm.build_dataset(recipe, {"output_dir": None})
print(next(row["prompt"][-1]["content"] for row in built["train"] if row["structure"] == "pst"), end="\n\n")

# A grid adds the text-only control by itself.
study = srllm.run(recipe, {"grid": {"seed": range(arguments.seeds)}})
print(srllm.compare(study), end="\n\n")

answers = study.predictions(condition="pst")
wrong = answers[answers.prediction != answers.reference]
print(f"{len(wrong)} of {len(answers)} answers with a tree are wrong.")
print(wrong[["sentence", "reference", "prediction"]].head().to_string(index=False))

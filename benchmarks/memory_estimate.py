"""The dry run's estimate of memory, against the peak resident memory of short real runs on this CPU.

python benchmarks/memory_estimate.py [CASE ...]
"""

import multiprocessing
import os
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

LORA = {"use_peft": True, "lora_r": 16, "lora_target_modules": "all-linear"}
#: Each case's changes to the `model` section and to `train`. With `None`, the model is only scored.
CASES: dict[str, tuple[dict[str, Any], dict[str, Any] | None]] = {
    "full": ({}, {}),
    "full-bfloat16": ({"dtype": "bfloat16"}, {}),
    "lora": (LORA, {}),
    "lora-recomputed": (LORA | {"dtype": "bfloat16"}, {"activation_checkpointing": True}),
    "t5": ({"model_name_or_path": "google/flan-t5-small"}, {}),
    "encoder": (
        {"model_name_or_path": "FacebookAI/roberta-base", "attn_implementation": "eager"},
        {"per_device_train_batch_size": 8},
    ),
    "scoring": ({}, None),
}


def measure(case: str) -> tuple[float, float]:
    from srllm.core.writing import write_jsonl
    from srllm.models.memory import GB, Hardware
    from srllm.runs import pipeline
    from srllm.runs.needs import lengths_of, needs_of
    from srllm.runs.recipe import load_recipe

    model, train = CASES[case]
    os.environ["SRLLM_CACHE"] = "off"
    with tempfile.TemporaryDirectory() as folder:
        files = {split: Path(folder, f"{split}.jsonl") for split in ("train", "test")}
        for split, file in files.items():
            rows = [{"text": f"{split} {n} " + "the owl hunts " * 80, "label": ("up", "down")[n % 2]} for n in range(8)]
            write_jsonl(file, rows)
        task = {"name": "owls", "instruction": "Up or down?", "inputs": ["text"], "files": files}
        data = {"builder": "gen_sr", "tasks": [task]}
        if case == "encoder":
            graph = "(h / hunt-01 :ARG0 (o / owl))"
            (corpus := Path(folder, "owls.amr")).write_text(
                "".join(f"# ::snt {n} {'the owl hunts ' * 40}\n{graph}\n\n" for n in range(8)), encoding="utf-8"
            )
            data = {"builder": "amr", "files": {"train": corpus}}
        values = {
            "output_dir": f"{folder}/run",
            "data": data | {"validation_fraction": 0},
            "model": {"model_name_or_path": "HuggingFaceTB/SmolLM2-135M-Instruct"} | model,
            "eval": {"batch_size": 8, "mode": "generate", "decoding": {"max_new_tokens": 4}},
        }
        if train is not None:
            values["train"] = {"max_steps": 2, "per_device_train_batch_size": 4, "save_strategy": "no"} | train
            del values["eval"]
        recipe = load_recipe(values)
        need = needs_of(recipe, Hardware.here(), lengths_of(recipe, pipeline.build(recipe)))[0]
        (pipeline.score if train is None else pipeline.train)(recipe)
    return need.memory / GB, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / GB


if __name__ == "__main__":
    print(f"{'case':<16}{'estimate':>10}{'measured':>10}{'ratio':>7}")
    for name in sys.argv[1:] or CASES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            estimate, peak = process.submit(measure, name).result()
        print(f"{name:<16}{estimate:>7.2f} GB{peak:>7.2f} GB{estimate / peak:>7.2f}", flush=True)

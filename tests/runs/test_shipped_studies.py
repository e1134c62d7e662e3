"""Each shipped Gen-SR recipe and study, with tiny models and a few rows swapped in."""

import pytest

from srllm.core.config import dump_yaml
from srllm.core.writing import write_jsonl
from srllm.prompting.strategies import named_strategy
from srllm.runs.grid import load_plan
from srllm.runs.recipe import read_recipe, shipped_recipes
from srllm.tasks.config import TaskConfig
from srllm.training.arguments import sft_config
from tests.support.recipes import record, reviews
from tests.support.stand_in import stand_in

STUDIES = [name for name in shipped_recipes() if name.startswith("study/")]
#: A task that chooses a label, and one that writes. Every recipe has one of them.
KEPT_TASKS = (("paws", "sst2", "boolq"), ("wmt16",))
QUICK = {"max_steps": 1, "per_device_train_batch_size": 2, "gradient_accumulation_steps": 1}


@pytest.mark.parametrize("name", STUDIES)
def test_every_cell_is_valid_for_the_installed_libraries(name, tmp_path):
    assert "GPU" in shipped_recipes()[name].read_text(encoding="utf-8").partition("\n")[0]
    cells = load_plan(name, ["seed=42"]).cells
    assert len(cells) > 1
    for recipe in {str(cell.recipe.train): cell.recipe for cell in cells if cell.recipe.train}.values():
        arguments = sft_config(recipe.training_job(), tmp_path, has_validation=True)
        assert arguments.per_device_train_batch_size * arguments.gradient_accumulation_steps * 8 == 1024


def few_rows(name, folder):
    task = TaskConfig.model_validate(name)
    labels = [label for label, answer in (task.labels or {"Ja.": 1, "Nein.": 1}).items() if answer]
    files = {}
    for split, start, count in (("train", 0, 4), ("validation", 10, 4), ("test", 20, 2)):
        rows = [
            {key.replace("text", column): row[key] for column in task.inputs for key in row}
            | {task.label: labels[at % 2]}
            for at, row in enumerate(reviews(count, start))
        ]
        write_jsonl(files.setdefault(split, str(folder / f"{name}-{split}.jsonl")), rows)
    return {"name": name, "files": files, "layout": None}


def swapped(value, key, tiny, server):
    """Local models become tiny ones, served ones the stand-in, training one step, and replies two tokens."""
    if isinstance(value, str):
        if key.endswith("prompting"):
            return swapped({"name": value}, key, tiny, server)
        return tiny() if key in ("model_name_or_path", "data.parser") else server.url if key == "server" else value
    if isinstance(value, list):
        return [swapped(member, key, tiny, server) for member in value]
    if not isinstance(value, dict):
        return value
    changed = {name: swapped(member, name, tiny, server) for name, member in value.items()}
    if key.endswith("prompting") and hasattr(named_strategy(value), "max_new_tokens"):
        return changed | {"max_new_tokens": 2}
    return changed | QUICK if key in ("train", "pretrain") and "learning_rate" in value else changed


def cut_down(grid):
    """Every varied key stays, with its last value; named settings all stay."""
    return {key: values[-1:] if isinstance(values, list) else values for key, values in grid.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", [*STUDIES, *(name for name in shipped_recipes() if name.startswith("gen_sr/"))])
def test_a_shipped_recipe_runs(cli, tiny, tmp_path, name):
    with stand_in(lambda call: call.text) as server:
        values = swapped(read_recipe(name).values, "", tiny, server)
        own = [task if isinstance(task, str) else task["name"] for task in values["data"]["tasks"]]
        kept = [task for kind in KEPT_TASKS for task in [one for one in kind if one in own][:1]]
        values["data"]["tasks"] = [few_rows(task, tmp_path) for task in kept]
        if "grid" in values:
            values["grid"] = cut_down(values["grid"])
        (recipe := tmp_path / "recipe.yaml").write_text(dump_yaml(values), encoding="utf-8")
        outcome = cli("run", recipe, f"output_dir={tmp_path / 'run'}", "eval.decoding.max_new_tokens=2")
    assert outcome.status == 0, outcome.err
    if name in STUDIES:
        comparison = record(tmp_path / "run" / "comparison.json")
        assert all(row["scores"].keys() >= set(kept) and row["tokens"] for row in comparison["systems"])
        assert "text" in {test["control"] for test in comparison["tests"]}
        assert [note for note in comparison["notes"] if "one seed" not in note] == []
    else:
        scores = record(tmp_path / "run" / "results.json")["scores"]
        assert {score["task"] for score in scores if score["model"] == "tuned"} >= set(kept)

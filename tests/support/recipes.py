"""A small made-up task and a recipe for it, for tests of the builder and of whole runs."""

import csv
import json

import pyarrow.parquet

from srllm.core.config import dump_yaml


def reviews(count, start=0):
    """Rows whose label can be told from their last word, each with all three structures."""
    rows = []
    for number in range(start, start + count):
        word = "good" if number % 2 else "awful"
        rows.append(
            {
                "text": f"n{number} is {word}",
                "text_amr": f"(g / {word} :domain (n / n{number}))",
                "text_pst": f"(S (NN n{number}) (JJ {word}))",
                "text_fol": f"{word.title()}(n{number})",
                "label": "up" if number % 2 else "down",
            }
        )
    return rows


def write_csv(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return str(path)


def write_recipe(folder, model=None, train_rows=None, test_rows=None, **sections):
    """A recipe whose run folder is ``folder/run``. With a model it trains, unless ``train=None``."""
    files = {
        "train": write_csv(folder / "train.csv", train_rows or reviews(40)),
        "test": write_csv(folder / "test.csv", test_rows or reviews(8, start=1000)),
    }
    task = {"name": "reviews", "instruction": "Up?", "inputs": ["text"], "files": files}
    recipe = {
        "output_dir": str(folder / "run"),
        "data": {"builder": "gen_sr", "structure": "fol", "validation_fraction": 0.2, "tasks": [task]},
    }
    if model:
        recipe["model"] = {"model_name_or_path": model}
        recipe["train"] = {"max_steps": 2, "per_device_train_batch_size": 4, "learning_rate": 0.005}
    path = folder / "recipe.yaml"
    path.write_text(dump_yaml(recipe | sections), encoding="utf-8")
    return str(path)


def rows_of(run, split):
    return pyarrow.parquet.read_table(run / "dataset" / "data" / f"{split}.parquet").to_pylist()


def record(path):
    return json.loads(path.read_text(encoding="utf-8"))


def contents(folder):
    """Every file of a run, to show that nothing changed."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}

"""The eval stage: predictions for each model, task and condition, and results.json."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from srllm.builders.dataset import BuiltDataset
from srllm.core.console import inform
from srllm.core.digest import digest
from srllm.core.errors import RecipeError, unknown
from srllm.core.records import MANIFEST, read_record, write_record
from srllm.core.tables import read_jsonl
from srllm.core.version import VERSION
from srllm.models.base import NoModel
from srllm.models.spec import ModelSpec, open_model
from srllm.runs.folder import RunFolder
from srllm.runs.index import PredictionIndex
from srllm.runs.recipe import Recipe
from srllm.scoring.base import GRAMMAR, Task, Trial
from srllm.scoring.predictions import write_predictions
from srllm.scoring.scorers import scorer_of
from srllm.scoring.summary import TrialName, summarise

UNTUNED, TUNED = "untuned", "tuned"


def chosen_conditions(recipe: Recipe, task: Task) -> dict[str, str]:
    """The conditions to score under, each with the ``condition`` of the rows that it takes."""
    offered = scorer_of(task).conditions(task)
    for name in recipe.eval.conditions or []:
        if name not in offered:
            raise RecipeError(f"eval.conditions: {unknown('condition', name, offered)}")
    usual = offered.keys() - {GRAMMAR} if "server" in (recipe.model or {}) else offered.keys()
    if recipe.model is None and (baselines := set(recipe.data.baselines())):
        usual = baselines
        for name in set(recipe.eval.conditions or []) - baselines:
            raise RecipeError(f"eval.conditions: {name} needs a model, and {NoModel.ADVICE}")
    return {name: rows for name, rows in offered.items() if name in (recipe.eval.conditions or usual)}


def evaluate(
    recipe: Recipe, dataset: BuiltDataset, models: Mapping[str, ModelSpec | None], folder: RunFolder
) -> dict[str, Any]:
    """Score the models. Earlier scores on the same test rows stay, so that other checkpoints can be added later."""
    test_rows, trained = dataset.test_key, read_record(folder.model / MANIFEST).get("key")
    index = PredictionIndex(folder.predictions)
    current = set()
    for label, spec in models.items():
        model = open_model(spec) if spec else NoModel()
        for name, task in dataset.manifest["tasks"].items():
            scorer = scorer_of(task)
            mode = scorer.mode(model, recipe.eval)
            asking = digest(recipe.eval.way_of_asking(mode, recipe.seed))
            entry = {"test_rows": test_rows, "model": model.fingerprint, "asking": asking}
            if label == TUNED:
                entry["trained"] = str(trained)
            for condition, taken in chosen_conditions(recipe, task).items():
                trial_name = TrialName(name, label, condition, mode)
                current.add(trial_name)
                if index.is_done(trial_name, entry):
                    continue
                inform(title := f"Scoring {label} on {name}, {condition}")
                chunks = dataset.chunks("test")
                rows = [row for chunk in chunks for row in chunk if (row["task"], row["condition"]) == (name, taken)]
                trial = Trial(model, task, condition, mode, recipe.eval, recipe.seed, dataset.folder)
                write_predictions(scorer, trial, rows, index.draft(trial_name, entry), title)
                index.finish(trial_name, entry)
    stale = index.outdated_by(current)
    stale |= {name for name, entry in index.entries.items() if entry.get("trained", trained) != trained} - current
    results = _results(dataset, {name: index.file(name) for name in index.entries if name not in stale}, folder)
    write_record(folder.results, results)
    index.remove(stale)
    return results


def _results(dataset: BuiltDataset, files: Mapping[TrialName, Path], folder: RunFolder) -> dict[str, Any]:
    tasks = dataset.manifest["tasks"]
    models = list(dict.fromkeys(sorted((name.model for name in files), key=lambda model: model != UNTUNED)))

    def order(name: TrialName) -> tuple[int, str, int, int]:
        conditions = list(scorer_of(tasks[name.task]).conditions(tasks[name.task]))
        return list(tasks).index(name.task), name.mode, models.index(name.model), conditions.index(name.condition)

    tallies = {}
    for name in sorted(files, key=order):
        task = tasks[name.task]
        tallies[name] = scorer_of(task).tally(task, [row for _, row in read_jsonl(files[name])])
    return {
        "version": VERSION,
        **summarise(tallies),
        "dataset": {key: dataset.manifest[key] for key in ("splits", "counts", "report")},
        "training": read_record(folder.model / MANIFEST).get("training") if TUNED in models else None,
    }

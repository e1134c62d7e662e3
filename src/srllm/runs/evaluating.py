"""The eval stage: predictions for each model, task and condition, and results.json."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from srllm.builders.dataset import PLAIN, BuiltDataset, DatasetRow
from srllm.core.console import inform, warn
from srllm.core.digest import digest, file_digest
from srllm.core.errors import RecipeError, unknown
from srllm.core.records import MANIFEST, read_record, write_record
from srllm.core.tables import read_jsonl
from srllm.core.version import VERSION
from srllm.models.base import NoModel
from srllm.models.spec import ModelSpec, open_model
from srllm.runs.folder import RunFolder
from srllm.runs.index import PredictionIndex
from srllm.runs.recipe import Recipe
from srllm.runs.sharing import share_predictions
from srllm.runs.systems import TUNED, UNTUNED, System
from srllm.scoring.base import GRAMMAR, Task, Trial
from srllm.scoring.predictions import write_predictions
from srllm.scoring.scorers import scorer_of
from srllm.scoring.summary import TrialName, summarise


def chosen_conditions(recipe: Recipe, task: Task) -> dict[str, str]:
    """The conditions to score under, each with the ``condition`` of the rows that it takes."""
    offered = scorer_of(task).conditions(task)
    for name in recipe.eval.conditions or []:
        if name not in offered:
            raise RecipeError(f"eval.conditions: {unknown('condition', name, offered)}")
    usual = offered.keys() - {GRAMMAR} if "server" in (recipe.model or {}) else offered.keys()
    if recipe.model is None and (baselines := set(recipe.data.baselines())):
        usual = baselines
        if not recipe.eval.conditions and (skipped := [name for name in offered if name not in baselines]):
            warn(f"not scoring {', '.join(skipped)}: {NoModel.ADVICE}", once=True)
        for name in set(recipe.eval.conditions or []) - baselines:
            raise RecipeError(f"eval.conditions: {name} needs a model, and {NoModel.ADVICE}")
    return {name: rows for name, rows in offered.items() if name in (recipe.eval.conditions or usual)}


def row_identities(dataset: BuiltDataset) -> dict[str, str]:
    """By task, a fingerprint of the test rows' ids, inputs and references, which no structure or instruction moves."""
    rows: dict[str, dict[str, str]] = {name: {} for name in dataset.manifest["tasks"]}
    for chunk in dataset.chunks("test"):
        for row in chunk:
            if row["condition"] == PLAIN or row["id"] not in rows[row["task"]]:
                text = row["prompt"][-1]["content"] if row["condition"] == PLAIN else None
                rows[row["task"]][row["id"]] = digest(text, row["completion"])
    return {name: digest(sorted(found.items())) for name, found in rows.items()}


def evaluate(
    recipe: Recipe,
    dataset: BuiltDataset,
    models: Mapping[str, ModelSpec | None],
    folder: RunFolder,
    *,
    as_trained: bool = True,
) -> dict[str, Any]:
    """Score the models. Earlier scores on the same test rows stay, so that other checkpoints can be added later.

    ``as_trained`` is whether the recipe is the one that the run's model was trained by.
    """
    record = read_record(folder.model / MANIFEST)
    trained, identities = record.get("key"), row_identities(dataset)
    prompting = _prompting(recipe, dataset)
    index = PredictionIndex(folder.predictions)
    current = set()
    for label, spec in models.items():
        model = open_model(spec) if spec else NoModel()
        training = record.get("training") if label == TUNED else None
        for name, task in dataset.manifest["tasks"].items():
            mode = scorer_of(task).mode(model, recipe.eval)
            entry = trial_inputs(recipe, dataset, model.fingerprint, mode, str(trained) if label == TUNED else None)
            for condition, taken in chosen_conditions(recipe, task).items():
                trial_name = TrialName(name, label, condition, mode)
                current.add(trial_name)
                if not index.is_done(trial_name, entry):
                    trial = Trial(model, task, condition, mode, recipe.eval, recipe.seed, dataset.folder)
                    rows = _test_rows(dataset, name, taken)
                    # A model that cells share has its own manifest in each, and so another fingerprint.
                    weights = digest(trained, training) if training else model.fingerprint
                    key = digest(weights, _shared_asking(recipe, mode), prompting, _question(trial, rows, dataset))
                    draft = index.draft(trial_name, entry)
                    if not share_predictions(key, folder, draft):
                        inform(title := f"Scoring {label} on {name}, {condition}")
                        write_predictions(scorer_of(task), trial, rows, draft, title)
                    index.finish(trial_name, entry, key)
                if as_trained or label != TUNED:
                    about = {"system": System.of(recipe, label, condition).as_record(), "seed": recipe.seed}
                    index.describe(trial_name, about | {"rows": identities[name], "training": _amount(training)})
    stale = index.outdated_by(current)
    stale |= {name for name, entry in index.entries.items() if entry.get("trained", trained) != trained} - current
    stale |= {name for name, entry in index.entries.items() if entry.get("prompting") != prompting.get("prompting")}
    results = _results(dataset, {name: index.file(name) for name in index.entries if name not in stale}, folder)
    write_record(folder.results, results)
    index.remove(stale)
    return results


def trial_inputs(recipe: Recipe, dataset: BuiltDataset, model: str, mode: str, trained: str | None) -> dict[str, str]:
    """What a trial is made from. ``model`` is a fingerprint, and ``trained`` the key of the run's own model."""
    asking = digest(recipe.eval.way_of_asking(mode, recipe.seed))
    entry = {"test_rows": dataset.test_key, "model": model, "asking": asking, **_prompting(recipe, dataset)}
    return entry | ({"trained": trained} if trained else {})


def _prompting(recipe: Recipe, dataset: BuiltDataset) -> dict[str, str]:
    """What a strategy other than zero-shot adds to a trial's inputs. A run holds the scores of one strategy."""
    strategy = recipe.eval.prompting
    inputs = {} if strategy.name == "zero_shot" else {"prompting": digest(strategy.model_dump())}
    return inputs | ({"examples": dataset.manifest["splits"].get("train", "")} if strategy.needs_example else {})


def _shared_asking(recipe: Recipe, mode: str) -> Any:
    """One greedy reply to a row's own prompt is the same at every seed, so cells with other seeds can share it."""
    config = recipe.eval
    is_greedy = (
        recipe.data.builder == "gen_sr" and config.prompting.name == "zero_shot" and not config.decoding.temperature
    )
    return config.way_of_asking(mode, 0 if is_greedy else recipe.seed)


def _test_rows(dataset: BuiltDataset, task: str, condition: str) -> list[DatasetRow]:
    chunks = dataset.chunks("test")
    return [row for chunk in chunks for row in chunk if (row["task"], row["condition"]) == (task, condition)]


def _question(trial: Trial, rows: Sequence[DatasetRow], dataset: BuiltDataset) -> str:
    """A fingerprint of what a trial asks, without what its dataset holds for other conditions."""
    task = {key: value for key, value in trial.task.items() if key not in ("conditions", "prompts")}
    assets = [file_digest(dataset.folder / name) for name in dataset.manifest["assets"]]
    return digest(trial.condition, trial.mode, task, rows, assets)


def _amount(training: Mapping[str, Any] | None) -> dict[str, int] | None:
    return {"steps": training["steps"], "rows": training["rows"]["train"]} if training else None


def _results(dataset: BuiltDataset, files: Mapping[TrialName, Path], folder: RunFolder) -> dict[str, Any]:
    tasks = dataset.manifest["tasks"]
    models = list(dict.fromkeys(sorted((name.model for name in files), key=lambda model: model != UNTUNED)))

    def order(name: TrialName) -> tuple[int, str, int, int]:
        conditions = list(scorer_of(tasks[name.task]).conditions(tasks[name.task]))
        return list(tasks).index(name.task), name.mode, models.index(name.model), conditions.index(name.condition)

    tallies = {
        name: scorer_of(tasks[name.task]).tally(tasks[name.task], [line for _, line in read_jsonl(files[name])])
        for name in sorted(files, key=order)
    }
    return {
        "version": VERSION,
        **summarise(tallies),
        "dataset": {key: dataset.manifest[key] for key in ("splits", "counts", "report")},
        "training": read_record(folder.model / MANIFEST).get("training") if TUNED in models else None,
    }

"""The eval stage: predictions for each system, task and condition, and results.json."""

from collections.abc import Mapping, Sequence
from typing import Any

from srllm.core.errors import ModelError, RecipeError, unknown
from srllm.core.logging import inform, warn
from srllm.core.package import VERSION
from srllm.core.reading import digest, file_digest
from srllm.core.writing import MANIFEST, read_record, write_record
from srllm.data.dataset import BuiltDataset, DatasetRow, Task
from srllm.jobs.registry import scorer_of
from srllm.models.base import NoModel
from srllm.models.config import ModelSpec
from srllm.models.loading import open_model
from srllm.models.server import ServerSpec
from srllm.runs.folder import PredictionIndex, RunFolder
from srllm.runs.observations import observe
from srllm.runs.recipe import Recipe
from srllm.runs.results import summarise
from srllm.runs.reuse import share_predictions, with_examples
from srllm.runs.systems import SUPERVISED, TUNED, System
from srllm.scoring.loop import EvalName, write_predictions
from srllm.scoring.scorer import GRAMMAR, EvalJob
from srllm.scoring.unanswered import WithheldError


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
        if name := min(set(recipe.eval.conditions or []) - baselines, default=""):
            raise RecipeError(f"eval.conditions: {name} needs a model, and {NoModel.ADVICE}")
    return {name: rows for name, rows in offered.items() if name in (recipe.eval.conditions or usual)}


def own_records(folder: RunFolder) -> dict[str, dict[str, Any]]:
    """By label, the records of the run's trained model and of the one from which GRPO made it."""
    tuned, supervised = read_record(folder.model / MANIFEST), read_record(folder.supervised / MANIFEST)
    return {TUNED: tuned} | (
        {SUPERVISED: supervised} if supervised and supervised["key"] == tuned.get("follows") else {}
    )


def evaluate(
    recipe: Recipe,
    dataset: BuiltDataset,
    models: Mapping[str, ModelSpec | None],
    folder: RunFolder,
    *,
    as_trained: bool = True,
) -> dict[str, Any]:
    """Score the models. Earlier scores on the same test rows stay, so that other checkpoints can be added later.

    ``as_trained`` is whether the recipe is the one that the run's model was trained by. If a server left rows
    unanswered, their scores are withheld, the rest are saved, and :class:`WithheldError` is raised.
    """
    require_structures(recipe, dataset)
    records = own_records(folder)
    prompting = _prompting(recipe, dataset)
    examples = with_examples(recipe, dataset)
    index = PredictionIndex(folder.predictions)
    current = set()
    for label, spec in models.items():
        model = open_model(spec) if spec else NoModel()
        trained, training = (records.get(label, {}).get(key) for key in ("key", "training"))
        for name, task in dataset.manifest["tasks"].items():
            mode = scorer_of(task).mode(model, recipe.eval)
            entry = eval_inputs(recipe, dataset, model.fingerprint, mode, str(trained) if label in records else None)
            for condition, taken in chosen_conditions(recipe, task).items():
                eval_name = EvalName(name, label, condition, mode)
                current.add(eval_name)
                if not index.is_done(eval_name, entry):
                    job = EvalJob(model, task, condition, mode, recipe.eval, recipe.seed, examples.folder, recipe.data)
                    rows = _test_rows(dataset, name, taken)
                    # A model that cells share has its own manifest in each, and so another fingerprint.
                    weights = digest(trained, training) if training else model.fingerprint
                    key = digest(weights, shared_asking(recipe, mode), prompting, _question(job, rows, dataset))
                    draft = index.draft(eval_name, entry)
                    if not share_predictions(key, folder, draft):
                        inform(title := f"Scoring {label} on {name}, {condition}")
                        refuses = _refuses_overlong(recipe, spec, task)
                        write_predictions(scorer_of(task), job, rows, draft, title, refuse_overlong=refuses)
                    index.finish(eval_name, entry, key)
                if as_trained or label not in records:
                    index.describe(eval_name, _about(recipe, eval_name, task, training))
    stale = index.outdated_by(current)
    keys = {(label, record.get("key")) for label, record in records.items()}
    own = {name: entry["trained"] for name, entry in index.entries.items() if "trained" in entry}
    stale |= {name for name, key in own.items() if (name.model, key) not in keys} - current
    stale |= {name for name, entry in index.entries.items() if entry.get("prompting") != prompting.get("prompting")}
    shown = _asked_alike(index, [name for name in index.entries if name not in stale], current)
    results = _results(recipe, dataset, index, shown, folder)
    write_record(folder.results, results)
    index.remove(stale)
    if "withheld" in results:
        raise WithheldError(results["withheld"], folder.results)
    return results


def require_structures(recipe: Recipe, dataset: BuiltDataset) -> None:
    """Rows that fell back to plain text because a server failed would count against their structure."""
    if dataset.manifest["provisional"] and recipe.job.compares_structures:
        raise ModelError(
            "the parser's or the refiner's server left some rows without their structure, so nothing is trained or "
            "scored. The next run asks for them again. If the server always refuses a row, take it out of the data."
        )


def _refuses_overlong(recipe: Recipe, spec: ModelSpec | None, task: Task) -> bool:
    """A task that cuts its rows into windows has its own policy."""
    policy = task["windows"]["overlong"] if task.get("fits_itself") else recipe.overlong
    return isinstance(spec, ServerSpec) and policy == "refuse"


def _version(task: Task, condition: str) -> dict[str, int]:
    """That of a method of srllm's own, such as a job's rules, if the dataset records one."""
    return {"version": task["versions"][condition]} if condition in task.get("versions", {}) else {}


def _asked_alike(index: PredictionIndex, names: Sequence[EvalName], current: set[EvalName]) -> list[EvalName]:
    """Of each mode's trials, those that were decoded as its latest was. The others' files stay, for a comparison."""
    latest = {name.mode: index.entries[name]["asking"] for name in sorted(names, key=current.__contains__)}
    alike = [name for name in names if index.entries[name]["asking"] == latest[name.mode]]
    if others := [name for name in names if name not in alike]:
        warn(
            f"{len(others)} earlier score(s), such as that of {others[0].model} on {others[0].task}, were made with "
            "another `eval.decoding` or `seed` and are left out of the results. `srllm compare` still shows them."
        )
    return alike


def eval_inputs(recipe: Recipe, dataset: BuiltDataset, model: str, mode: str, trained: str | None) -> dict[str, str]:
    """What a trial is made from. ``model`` is a fingerprint, and ``trained`` the key of the run's own model."""
    asking = digest(recipe.eval.way_of_asking(mode, recipe.seed))
    entry = {"test_rows": dataset.test_key, "model": model, "asking": asking, **_prompting(recipe, dataset)}
    return entry | ({"trained": trained} if trained else {})


def _prompting(recipe: Recipe, dataset: BuiltDataset) -> dict[str, str]:
    """What a strategy other than zero-shot adds to a trial's inputs. A run holds the scores of one strategy."""
    strategy = recipe.eval.prompting
    inputs = {} if strategy.name == "zero_shot" else {"prompting": digest(strategy.model_dump())}
    if strategy.needs_example:
        inputs["examples"] = with_examples(recipe, dataset).manifest["splits"].get("train", "")
    return inputs


def shared_asking(recipe: Recipe, mode: str) -> Any:
    """One greedy reply to a row's own prompt is the same at every seed, so cells with other seeds can share it."""
    config = recipe.eval
    is_greedy = (
        recipe.job.greedy_ignores_seed and config.prompting.name == "zero_shot" and not config.decoding.temperature
    )
    return config.way_of_asking(mode, 0 if is_greedy else recipe.seed)


def _test_rows(dataset: BuiltDataset, task: str, condition: str) -> list[DatasetRow]:
    chunks = dataset.chunks("test")
    return [row for chunk in chunks for row in chunk if (row["task"], row["condition"]) == (task, condition)]


def _question(job: EvalJob, rows: Sequence[DatasetRow], dataset: BuiltDataset) -> str:
    """A fingerprint of what a trial asks, without what its dataset holds for other conditions."""
    task = {key: value for key, value in job.task.items() if key not in ("conditions", "prompts")}
    assets = [file_digest(dataset.folder / name) for name in dataset.manifest["assets"]]
    return digest(job.condition, job.mode, task, rows, assets)


def _about(recipe: Recipe, name: EvalName, task: Task, training: Mapping[str, Any] | None) -> dict[str, Any]:
    """What a comparison needs to know of a trial. To it, the model before GRPO is that of a recipe without GRPO."""
    made = (recipe.without_grpo(), TUNED) if name.model == SUPERVISED else (recipe, name.model)
    system = System.of(*made, name.condition, _version(task, name.condition))
    amount = {"steps": training["steps"], "rows": training["rows"]["train"]} if training else None
    return {"system": system.as_record(), "seed": recipe.seed, "training": amount, "description": recipe.description}


def _results(
    recipe: Recipe, dataset: BuiltDataset, index: PredictionIndex, names: Sequence[EvalName], folder: RunFolder
) -> dict[str, Any]:
    tasks, observations = dataset.manifest["tasks"], []
    for name in sorted(names, key=lambda name: list(tasks).index(name.task)):
        # A model that is scored by another recipe than it was trained by has no place in a comparison of runs.
        about = index.about.get(name) or _about(recipe, name, tasks[name.task], None)
        observations.append(observe(index, name, about, dataset))
    summary = summarise(observations)
    for score in summary["scores"]:
        score |= _version(tasks.get(score["task"], {}), score["condition"])
    if folder.is_cell:
        summary.pop("answer", None)  # its controls are other cells, so the answer is the study's to give
    elif summary.get("answer", {}).get("lacks_control"):
        summary["answer"]["control_study"] = _control_study(recipe, folder)
    is_tuned = any(name.model == TUNED for name in names)
    return {
        "version": VERSION,
        **summary,
        "dataset": {key: dataset.manifest[key] for key in ("splits", "counts", "report")},
        "training": read_record(folder.model / MANIFEST).get("training") if is_tuned else None,
    }


def _control_study(recipe: Recipe, folder: RunFolder) -> dict[str, Any]:
    """How to run the recipe as a study, which has its control. In the run's folder, it reuses the run's work."""
    overrides = {"output_dir": str(folder.path / "study"), "grid.seed": recipe.seed}
    return {"recipe": str(folder.recipe), "overrides": overrides | ({"hub": None} if recipe.hub else {})}

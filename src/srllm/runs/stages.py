"""Running a recipe's stages in order. Whatever can be checked is checked before anything earlier is replaced."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from srllm.builders.dataset import BuiltDataset
from srllm.core.console import is_main_process, warn
from srllm.core.errors import InputError, RecipeError
from srllm.core.records import MANIFEST, read_record
from srllm.models.base import NoModel
from srllm.models.spec import LocalSpec, ModelSpec, open_local, open_model, open_uncached
from srllm.runs import processes
from srllm.runs.building import adopt_dataset, dataset_to_score, draft_dataset
from srllm.runs.evaluating import chosen_conditions, evaluate
from srllm.runs.folder import RunFolder
from srllm.runs.predicting import predict, prepare_prediction
from srllm.runs.recipe import Recipe
from srllm.runs.sharing import share_model
from srllm.runs.systems import TUNED, UNTUNED
from srllm.runs.tuning import prepare_training, run_training, training_key
from srllm.scoring.asking import check_prompting
from srllm.scoring.scorers import scorer_of
from srllm.training.config import inference_spec


def run_folder(recipe: Recipe) -> RunFolder:
    return RunFolder(Path(recipe.output_dir).expanduser())


def check_settings(recipes: Sequence[Recipe]) -> None:
    """What can be known of several runs without their rows: that the models are there and the trainer agrees."""
    _require_models(list(dict.fromkeys(map(_base_spec, recipes))))
    for recipe in recipes:
        if recipe.trains:
            from srllm.training.tunings import check_arguments

            check_arguments(recipe.training_job(), recipe.output_dir)


def prepare(recipe: Recipe, check: Callable[[BuiltDataset, Mapping[str, str]], None]) -> None:
    """Build, and keep the dataset if it can be scored and passes ``check``, which also gets each task's mode."""
    folder = run_folder(recipe)
    with folder.claimed():
        dataset = draft_dataset(recipe, folder)
        check(dataset, _check_scoring(recipe, dataset, {UNTUNED: _base_spec(recipe)}))
        _adopt(recipe, dataset, folder)


def build(recipe: Recipe) -> BuiltDataset:
    processes.require_one()
    folder = run_folder(recipe)
    with folder.claimed():
        return _adopt(recipe, draft_dataset(recipe, folder), folder)


def train(recipe: Recipe) -> dict[str, Any]:
    """Build if need be, then train. This is the one stage that several processes can share."""
    if not recipe.trains:
        raise RecipeError("the recipe has no `train` section. Add one; `train: {}` takes the defaults.")
    folder = run_folder(recipe)
    processes.join(recipe)
    if is_main_process():
        _require_models([_base_spec(recipe)])
        with folder.claimed():
            _train(recipe, draft_dataset(recipe, folder), folder)
    else:
        _train(recipe, BuiltDataset.open(processes.from_main(None)), folder)
    return read_record(folder.model / MANIFEST)["training"]


def score(recipe: Recipe, other_model: str | None = None) -> dict[str, Any]:
    """Build if need be, then score the run's models, or ``other_model`` in their place."""
    processes.require_one()
    folder = run_folder(recipe)
    models = {other_model: _other_spec(recipe, other_model)} if other_model else _own_models(recipe, folder)
    if TUNED in models and not folder.model.is_dir():
        raise InputError("has no trained model yet. Run `srllm train`, or name one with --model.", folder.path)
    _require_models(list(models.values()))
    with folder.claimed():
        dataset = draft_dataset(recipe, folder)
        _check_scoring(recipe, dataset, models)
        trained = read_record(folder.model / MANIFEST).get("key") if TUNED in models else None
        if not (as_trained := TUNED not in models or trained == training_key(recipe, dataset)):
            warn(f"{folder.model} was trained on other rows or settings than this recipe gives.")
        dataset = dataset_to_score(dataset, folder)
        if not folder.recipe.exists():
            folder.save_recipe(recipe)
        return evaluate(recipe, dataset, models, folder, as_trained=as_trained)


def run(recipe: Recipe) -> dict[str, Any]:
    """Build, train if the recipe does, score, and predict. The results have the last one's report as ``submission``."""
    processes.require_one()
    folder = run_folder(recipe)
    base = _base_spec(recipe)
    job = recipe.predict and prepare_prediction(recipe.predict)
    _require_models([base, *(job.models if job else ())])
    with folder.claimed():
        dataset = draft_dataset(recipe, folder)
        if is_scored := job is None or dataset.file("test"):
            _check_scoring(recipe, dataset, {UNTUNED: base})
        dataset = (_train if recipe.trains else _adopt)(recipe, dataset, folder)
        models = _own_models(recipe, folder)
        results = evaluate(recipe, dataset, models, folder) if is_scored else {}
        own = TUNED if TUNED in models else UNTUNED
        if job and (spec := models[own]):
            results["submission"] = predict(job, recipe, (own, spec), dataset, folder)
        return results


def _train(recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> BuiltDataset:
    if is_main_process():
        if folder.other_cells():
            share_model(training_key(recipe, dataset), recipe, dataset, folder)
        processes.from_main(dataset.folder)
    tuning = prepare_training(recipe, dataset, folder)
    processes.wait_for_all()
    if is_main_process():
        dataset = _adopt(recipe, dataset, folder)
    if tuning:
        run_training(tuning, recipe, dataset, folder)
    return dataset


def _adopt(recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> BuiltDataset:
    adopted = adopt_dataset(dataset, folder)
    folder.save_recipe(recipe)
    return adopted


def _base_spec(recipe: Recipe) -> ModelSpec | None:
    if recipe.model is None and (recipe.predict or not recipe.data.baselines()):
        raise RecipeError(NoModel.ADVICE)
    return inference_spec(recipe.model, batch_size=recipe.eval.batch_size) if recipe.model else None


def _other_spec(recipe: Recipe, name: str) -> ModelSpec:
    """Another checkpoint is loaded the way the recipe loads its own: same precision, same quantization."""
    settings = recipe.model if recipe.model and "server" not in recipe.model else {}
    return inference_spec(settings, model_name_or_path=name, model_revision=None, batch_size=recipe.eval.batch_size)


def _own_models(recipe: Recipe, folder: RunFolder) -> dict[str, ModelSpec | None]:
    models = {UNTUNED: _base_spec(recipe)} if not recipe.trains or recipe.eval.baseline else {}
    if recipe.trains:
        models[TUNED] = _other_spec(recipe, str(folder.model.absolute()))
    return models


def _require_models(specs: list[ModelSpec | None]) -> None:
    for spec in filter(None, specs):
        if isinstance(spec, LocalSpec):
            from srllm.models.checkpoint import require_weights

            require_weights(open_local(spec).checkpoint)
        else:
            open_uncached(spec)


def _check_scoring(recipe: Recipe, dataset: BuiltDataset, models: Mapping[str, ModelSpec | None]) -> dict[str, str]:
    """Returns the mode in which each task will be scored."""
    if not dataset.file("test"):
        raise RecipeError("the dataset has no test rows to score. Add some, or run `srllm train` alone.")
    tasks = dataset.manifest["tasks"]
    taken = {rows for task in tasks.values() for rows in chosen_conditions(recipe, task).values()}
    check_prompting(recipe.eval.prompting, dataset, taken, recipe.seed)
    modes = {}
    for spec in models.values():
        model = open_model(spec) if spec else NoModel()
        modes = {name: scorer_of(task).mode(model, recipe.eval) for name, task in tasks.items()}
        if isinstance(spec, LocalSpec):
            from srllm.scoring.fit import check_test_rows_fit

            check_test_rows_fit(dataset, open_local(spec), taken, skip=recipe.overlong == "skip")
    return modes

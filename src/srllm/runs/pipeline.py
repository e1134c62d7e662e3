"""Running a recipe's stages in order. Whatever can be checked is checked before anything earlier is replaced."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from srllm.core.config import home_path
from srllm.core.errors import InputError, RecipeError
from srllm.core.logging import warn
from srllm.core.writing import MANIFEST, read_record, read_record_and_format
from srllm.data.dataset import BuiltDataset
from srllm.jobs.base import OwnModel
from srllm.jobs.registry import scorer_of
from srllm.models.base import NoModel
from srllm.models.config import LocalSpec, ModelSpec
from srllm.models.loading import open_local, open_model, open_uncached, require_ready
from srllm.runs.build import adopt_dataset, dataset_to_score, draft_dataset
from srllm.runs.evaluate import chosen_conditions, evaluate, own_records, require_structures
from srllm.runs.folder import RunFolder
from srllm.runs.recipe import Recipe
from srllm.runs.report.pages import write_run_report
from srllm.runs.reuse import keep_as_supervised, share_model
from srllm.runs.servers import probe_servers
from srllm.runs.systems import SUPERVISED, TUNED, UNTUNED
from srllm.runs.tracking import logging_in, report_scores
from srllm.runs.train import check_grpo, is_supervised, is_trained, train_model, training_key
from srllm.scoring.unanswered import WithheldError
from srllm.training.config import inference_spec


def run_folder(recipe: Recipe) -> RunFolder:
    return RunFolder(home_path(recipe.output_dir))


def check_settings(recipes: Sequence[Recipe]) -> None:
    """What can be known of several runs without their rows: that the models are there and the trainer agrees."""
    from srllm.runs.needs import warn_unless_it_fits

    _require_models(list(dict.fromkeys(map(base_spec, recipes))))
    for recipe in recipes:
        check_trainer(recipe)
    warn_unless_it_fits(recipes, ["train"])


def check_trainer(recipe: Recipe) -> None:
    if recipe.trains:
        from srllm.training.methods import check_arguments

        check_arguments(recipe.training_job(), recipe.output_dir)


def prepare(recipe: Recipe, check: Callable[[BuiltDataset, Mapping[str, str]], None]) -> None:
    """Build, and keep the dataset if it can be scored and passes ``check``, which also gets each task's mode."""
    folder = run_folder(recipe)
    with folder.claimed():
        dataset = draft_dataset(recipe, folder)
        check(dataset, _check_scoring(recipe, dataset, {UNTUNED: base_spec(recipe)}))
        _adopt(recipe, dataset, folder)


def build(recipe: Recipe) -> BuiltDataset:
    folder = run_folder(recipe)
    with folder.claimed():
        return _adopt(recipe, draft_dataset(recipe, folder), folder)


def train(recipe: Recipe) -> dict[str, Any]:
    """Build if need be, then train."""
    if not recipe.trains:
        raise RecipeError("the recipe has no `train` section. Add one; `train: {}` takes the defaults.")
    folder = run_folder(recipe)
    _require_models([base_spec(recipe)])
    with folder.claimed():
        _train(recipe, _fitting_dataset(recipe, folder, "train"), folder)
        _write_card(folder)
    return read_record(folder.model / MANIFEST)["training"]


def score(recipe: Recipe, other_model: str | None = None) -> dict[str, Any]:
    """Build if need be, then score the run's models, or ``other_model`` in their place."""
    folder = run_folder(recipe)
    models = {other_model: _other_spec(recipe, other_model)} if other_model else own_models(recipe, folder)
    if TUNED in models and not folder.model.is_dir():
        raise InputError("has no trained model yet. Run `srllm train`, or name one with --model.", folder.path)
    _require_models(list(models.values()))
    _probe(recipe, folder)
    with folder.claimed():
        dataset = draft_dataset(recipe, folder) if other_model else _fitting_dataset(recipe, folder, "eval")
        _check_scoring(recipe, dataset, models)
        trained = read_record(folder.model / MANIFEST).get("key") if TUNED in models else None
        if not (as_trained := TUNED not in models or trained == training_key(recipe, dataset)):
            warn(f"{folder.model} was trained on other rows or settings than this recipe gives.")
        earlier = BuiltDataset.open(folder.dataset).manifest.get("key")
        dataset = dataset_to_score(dataset, folder)
        # A push judges and describes the rows by the saved recipe.
        if dataset.manifest["key"] != earlier or not folder.recipe.exists():
            folder.save_recipe(recipe)
        results = _evaluate(recipe, dataset, models, folder, as_trained=as_trained)
        _report(recipe, results, folder)
        return results


def run(recipe: Recipe) -> dict[str, Any]:
    """Build, train if the recipe does, score, and predict. The results have the last one's report as ``submission``."""
    from srllm.runs.hub.push import check_repos, check_rows  # which imports torch, as building alone need not

    folder = run_folder(recipe)
    base = base_spec(recipe)
    check_repos(recipe)
    if predictor := recipe.predict:
        predictor.check()
    _require_models([base, *(predictor.other_models() if predictor else ())])
    _probe(recipe, folder)
    with folder.claimed():
        dataset = _fitting_dataset(recipe, folder, "train", "eval")
        check_rows(recipe, dataset)
        if is_scored := predictor is None or dataset.file("test"):
            _check_scoring(recipe, dataset, {UNTUNED: base})
        dataset = (_train if recipe.trains else _adopt)(recipe, dataset, folder)
        models = own_models(recipe, folder)
        results = _evaluate(recipe, dataset, models, folder) if is_scored else {}
        own = TUNED if TUNED in models else UNTUNED
        if predictor and (spec := models[own]):
            model = OwnModel(own, spec, dataset, recipe.eval.decoding, recipe.seed)
            results["submission"] = predictor.run(model, folder.submissions, folder.scratch)
        _report(recipe, results, folder)
        return results


def _fitting_dataset(recipe: Recipe, folder: RunFolder, *stages: str) -> BuiltDataset:
    """A build may take hours, so a model that is too large for any rows is warned of first."""
    from srllm.runs.needs import warn_unless_it_fits

    is_warned = warn_unless_it_fits([recipe], stages)
    dataset = draft_dataset(recipe, folder)
    if not is_warned:
        warn_unless_it_fits([recipe], stages, dataset)
    return dataset


def _probe(recipe: Recipe, folder: RunFolder) -> None:
    if not folder.is_cell:  # a study probes for all its cells at once
        probe_servers([recipe])


def _evaluate(
    recipe: Recipe,
    dataset: BuiltDataset,
    models: Mapping[str, ModelSpec | None],
    folder: RunFolder,
    *,
    as_trained: bool = True,
) -> dict[str, Any]:
    try:
        return evaluate(recipe, dataset, models, folder, as_trained=as_trained)
    except WithheldError:
        write_run_report(folder)
        raise


def _train(recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> BuiltDataset:
    require_structures(recipe, dataset)

    def trained(stage: Recipe, rows: BuiltDataset) -> BuiltDataset:
        key = training_key(stage, rows)
        share_model(key, stage, rows, folder)
        with logging_in(folder, key):
            return train_model(stage, rows, folder, lambda: _adopt(recipe, rows, folder))

    is_done = is_trained(training_key(recipe, dataset), folder)
    if recipe.grpo is not None and not (is_done or is_supervised(recipe, dataset, folder)):
        check_grpo(recipe, dataset, folder)
        dataset = trained(recipe.without_grpo(), dataset)
        keep_as_supervised(folder)
    return trained(recipe, dataset)


def _report(recipe: Recipe, results: Mapping[str, Any], folder: RunFolder) -> None:
    write_run_report(folder)
    _write_card(folder)
    report_scores(recipe, results, folder, read_record(folder.model / MANIFEST).get("key", ""))


def _write_card(folder: RunFolder) -> None:
    """A model of format 1 stays as it was stored."""
    if folder.model.is_dir() and read_record_and_format(folder.model / MANIFEST)[1] > 1:
        from srllm.runs.hub.repos import write_own_card

        write_own_card(folder)


def _adopt(recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> BuiltDataset:
    adopted = adopt_dataset(dataset, folder)
    folder.save_recipe(recipe)
    return adopted


def base_spec(recipe: Recipe) -> ModelSpec | None:
    if recipe.model is None and (recipe.predict or not recipe.data.baselines()):
        raise RecipeError(NoModel.ADVICE)
    return inference_spec(recipe.model, batch_size=recipe.eval.batch_size) if recipe.model else None


def _other_spec(recipe: Recipe, name: str) -> ModelSpec:
    """Another checkpoint is loaded the way the recipe loads its own: same precision, same quantization."""
    settings = recipe.model if recipe.model and "server" not in recipe.model else {}
    return inference_spec(settings, model_name_or_path=name, model_revision=None, batch_size=recipe.eval.batch_size)


def own_models(recipe: Recipe, folder: RunFolder) -> dict[str, ModelSpec | None]:
    models = {UNTUNED: base_spec(recipe)} if not recipe.trains or recipe.eval.baseline else {}
    if recipe.trains:
        if (base := models.get(UNTUNED)) and getattr(open_uncached(base), "is_untrained", False):
            del models[UNTUNED]  # an encoder cannot answer until it is trained
        if recipe.grpo is not None and SUPERVISED in own_records(folder):
            models[SUPERVISED] = _other_spec(recipe, str(folder.supervised.absolute()))
        models[TUNED] = _other_spec(recipe, str(folder.model.absolute()))
    return models


def _require_models(specs: list[ModelSpec | None]) -> None:
    for spec in filter(None, specs):
        if isinstance(spec, LocalSpec):
            require_ready(spec)
        else:
            open_uncached(spec)


def _check_scoring(recipe: Recipe, dataset: BuiltDataset, models: Mapping[str, ModelSpec | None]) -> dict[str, str]:
    """Returns the mode in which each task will be scored."""
    taken, tasks, modes = scored_conditions(recipe, dataset), dataset.manifest["tasks"], {}
    for spec in models.values():
        model = open_model(spec) if spec else NoModel()
        modes = {name: scorer_of(task).mode(model, recipe.eval) for name, task in tasks.items()}
        if isinstance(spec, LocalSpec):
            from srllm.scoring.loop import check_test_rows_fit

            check_test_rows_fit(dataset, open_local(spec), taken, skip=recipe.overlong == "skip")
    return modes


def scored_conditions(recipe: Recipe, dataset: BuiltDataset) -> set[str]:
    """The conditions of the test rows that are scored, which must be there and suit the way of prompting."""
    if not dataset.file("test"):
        raise RecipeError("the dataset has no test rows to score. Add some, or run `srllm train` alone.")
    taken = {rows for task in dataset.manifest["tasks"].values() for rows in chosen_conditions(recipe, task).values()}
    if recipe.job.check_prompting:
        recipe.job.check_prompting(recipe.eval.prompting, dataset, taken, recipe.seed)
    return taken

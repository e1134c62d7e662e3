"""What a run would do. No weights load, no model or server is asked, and the run folder is only read."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from srllm.core.reading import digest
from srllm.data.dataset import PLAIN, BuiltDataset, DatasetRow
from srllm.jobs.registry import scorer_of
from srllm.models.base import NoModel
from srllm.models.cache import NotCachedError, only_cached
from srllm.models.config import LocalSpec
from srllm.models.loading import open_local, open_model
from srllm.models.memory import Hardware
from srllm.models.server import ServerSpec
from srllm.runs import pipeline
from srllm.runs.build import build_dataset, dataset_key
from srllm.runs.evaluate import chosen_conditions, eval_inputs, own_records, shared_asking
from srllm.runs.folder import PredictionIndex, RunFolder
from srllm.runs.hub.push import check_rows
from srllm.runs.hub.repos import check_base_is_named
from srllm.runs.needs import STAGES, Lengths, Need, lengths_of, needs_of
from srllm.runs.recipe import Recipe
from srllm.runs.requests import RequestCount
from srllm.runs.reuse import is_reusable
from srllm.runs.systems import SUPERVISED, TUNED, UNTUNED, structures_of
from srllm.runs.train import check_folder, is_trained, resume_point, training_key
from srllm.scoring.loop import EvalName, room_by_task
from srllm.scoring.scorer import EvalJob
from srllm.tasks.config import SPLITS
from srllm.training.methods import Group, Phase, grouped, length_stats

UP_TO_DATE, TO_DO = "up to date", "to do"
_NEEDS_A_MODEL = "to do, with a model"
_SPLITS = ("pretraining", "train", "grpo", *SPLITS[1:])


@dataclass(frozen=True)
class DryRun:
    #: By name, the state of each stage that the recipe has, in words.
    stages: dict[str, str]
    groups: list[Group]
    phases: list[Phase]
    #: The context of the model that the test rows were measured for.
    context: int | None
    #: The build needs a model, so these are the rows without what it would add.
    is_partial: bool
    #: Why the run would stop before it trains or scores.
    refusal: str | None
    #: Of the stages that are still to do.
    needs: list[Need] = field(default_factory=list)


@dataclass
class _Made:
    """By key, what earlier cells of a study have, or would have by now."""

    scratch: Path
    hardware: Hardware
    requests: RequestCount
    datasets: dict[str, BuiltDataset] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)
    seeds: dict[str, int] = field(default_factory=dict)


def dry_run(recipes: Sequence[Recipe], hardware: Hardware) -> tuple[list[DryRun], RequestCount]:
    """One for a run, or for each of a study's cells in their order; and what all of them would ask of servers."""
    with tempfile.TemporaryDirectory(prefix="srllm-") as scratch, only_cached():
        made = _Made(Path(scratch), hardware, RequestCount())
        return [_dry_run(recipe, made) for recipe in recipes], made.requests


def _dry_run(recipe: Recipe, made: _Made) -> DryRun:
    folder, spec = pipeline.run_folder(recipe), pipeline.base_spec(recipe)
    folder.refuse_other_files()
    pipeline.check_trainer(recipe)
    if recipe.hub and recipe.hub.model:
        check_base_is_named(recipe.model or {}, recipe.hub)
    to_predict = recipe.predict and recipe.predict.check()
    made.requests.add_uncounted("predict", recipe.predict)
    try:
        dataset, is_partial = _dataset(recipe, folder, made), False
    except NotCachedError:
        if not recipe.job.compares_structures:
            made.requests.add_uncounted("build", recipe.data)
        if (data := recipe.data.without_models()) is None:
            made.requests.add_uncounted("eval", spec)
            needs = needs_of(recipe, made.hardware, Lengths())
            return DryRun({"build": _NEEDS_A_MODEL}, [], [], None, True, None, needs)
        dataset, is_partial = _dataset(recipe.model_copy(update={"data": data}), folder, made), True
        if recipe.job.compares_structures:
            made.requests.add_structures(recipe, dataset)
    check_rows(recipe, dataset)
    is_built = dataset.folder == folder.dataset and not is_partial
    states = {"build": _NEEDS_A_MODEL if is_partial else UP_TO_DATE if is_built else TO_DO}
    phases = (
        length_stats(recipe.training_job(), dataset, recipe.output_dir, made.hardware.processes)
        if recipe.trains
        else []
    )
    key = training_key(recipe, dataset) if recipe.trains and not is_partial else None
    if recipe.trains:
        states["train"] = _training(key, recipe, dataset, folder, made) if key else TO_DO
    groups, context = [group for phase in phases for group in phase.groups], None
    if to_predict is None or dataset.file("test"):
        taken = {PLAIN} if is_partial else pipeline.scored_conditions(recipe, dataset)
        states["eval"], trials = (TO_DO, []) if is_partial else _scoring(key, recipe, dataset, folder)
        if isinstance(spec, ServerSpec):
            _count_requests(recipe, spec, dataset, None if is_partial else trials, made)
        if isinstance(spec, LocalSpec):
            tested, context = _test_groups(dataset, spec, taken)
            groups += tested
    if to_predict:
        states["predict"] = to_predict
    if recipe.hub:
        states["push"] = ", ".join(filter(None, (recipe.hub.dataset, recipe.hub.model)))
    measured = {group.split for group in groups}
    groups += [Group(**count) for count in dataset.manifest["counts"] if count["split"] not in measured]
    groups.sort(key=lambda one: (_SPLITS.index(one.split), one.task, one.structure != PLAIN, one.structure))
    checked = [one for one in groups if one.split == "test" or states.get("train") != UP_TO_DATE]
    left = [stage for stage in STAGES if states.get(stage, "").startswith("to ")]
    needs = needs_of(recipe, made.hardware, lengths_of(recipe, dataset, left), left)
    return DryRun(states, groups, phases, context, is_partial, _refusal(recipe, checked), needs)


def _dataset(recipe: Recipe, folder: RunFolder, made: _Made) -> BuiltDataset:
    key = dataset_key(recipe)
    for run in (folder, *folder.other_cells()):
        if is_reusable(earlier := BuiltDataset.open(run.dataset), key):
            return earlier
    if key not in made.datasets:
        made.datasets[key] = build_dataset(recipe, key, Path(tempfile.mkdtemp(dir=made.scratch), "dataset"))
    return made.datasets[key]


def _training(key: str, recipe: Recipe, dataset: BuiltDataset, folder: RunFolder, made: _Made) -> str:
    check_folder(key, recipe, folder)
    if is_trained(key, folder):
        return UP_TO_DATE
    maker = next((other.path.name for other in folder.other_cells() if is_trained(key, other)), folder.path.name)
    if (maker := made.models.setdefault(key, maker)) != folder.path.name:
        return f"from {maker}"
    if last := resume_point(recipe, dataset, folder):
        return f"to resume from {last.relative_to(folder.checkpoints)}"
    return TO_DO


def _scoring(key: str | None, recipe: Recipe, dataset: BuiltDataset, folder: RunFolder) -> tuple[str, list[EvalName]]:
    """The stage's state, and the trials that are still to do."""
    index, done = PredictionIndex(folder.predictions), {}
    models, keys = pipeline.own_models(recipe, folder), {TUNED: key}
    if recipe.grpo is not None:
        keys[SUPERVISED] = training_key(recipe.without_grpo(), dataset)
    there = {
        label for label, record in own_records(folder).items() if label in keys and record.get("key") == keys[label]
    }
    for label in dict.fromkeys([*models, *keys] if recipe.trains else models):
        # The base stands in for a model that is not trained yet. Its fingerprint matches no trial of the tuned one.
        source = models[label] if label == UNTUNED or label in there else pipeline.base_spec(recipe)
        model = open_model(source) if source else NoModel()
        for name, task in dataset.manifest["tasks"].items():
            mode = scorer_of(task).mode(model, recipe.eval)
            entry = eval_inputs(recipe, dataset, model.fingerprint, mode, keys.get(label))
            for trial in (EvalName(name, label, one, mode) for one in chosen_conditions(recipe, task)):
                done[trial] = index.is_done(trial, entry)
    left = [trial for trial, is_done in done.items() if not is_done]
    return f"{TO_DO}: {len(left):,} of {len(done):,} scores" if left else UP_TO_DATE, left


def _count_requests(
    recipe: Recipe, spec: ServerSpec, dataset: BuiltDataset, trials: Sequence[EvalName] | None, made: _Made
) -> None:
    """Without ``trials`` the dataset is partial, and its plain rows stand for those of each structure too."""
    tested = [row for chunk in dataset.chunks("test") for row in chunk]
    # Cells that would share a trial's predictions are rehearsed at one seed.
    seed = made.seeds.setdefault(digest(shared_asking(recipe, "generate")), recipe.seed)
    for name, task in dataset.manifest["tasks"].items():
        for condition, taken in scorer_of(task).conditions(task).items():
            job = EvalJob(NoModel(), task, condition, "generate", recipe.eval, seed, dataset.folder)
            rows = [row for row in tested if (row["task"], row["condition"]) == (name, taken)]
            if trials is None and recipe.job.compares_structures:
                for one in recipe.eval.conditions or [PLAIN, *structures_of(recipe)]:
                    made.requests.add_trial(
                        spec, job, rows, "" if one == PLAIN else f"{one} by {dict(recipe.data)['parser']}"
                    )
            elif trials is None or EvalName(name, UNTUNED, condition, "generate") in trials:
                made.requests.add_trial(spec, job, rows)


def _test_groups(dataset: BuiltDataset, spec: LocalSpec, taken: set[str]) -> tuple[list[Group], int]:
    model = open_local(spec)
    room = room_by_task(dataset, model)

    def measure(rows: Sequence[DatasetRow]) -> Iterator[tuple[int, str | None]]:
        for row, ids in zip(rows, model.prompt_ids([row["prompt"] for row in rows]), strict=True):
            is_over = row["condition"] in taken and len(ids) > room.get(row["task"], len(ids))
            yield len(ids), "overlong" if is_over else None

    return grouped("test", dataset.chunks("test"), dataset.count("test"), measure), model.context


def _refusal(recipe: Recipe, groups: Sequence[Group]) -> str | None:
    for fault in ("overlong", "unspellable"):
        if getattr(recipe, fault) == "refuse" and (rows := sum(getattr(group, fault) for group in groups)):
            return f"{rows:,} row(s) are {fault}. Change them, the limit or the model, or set `{fault}: skip`."
    for split in dict.fromkeys(group.split for group in groups if group.split != "test"):
        if not any(one.rows - one.overlong - one.unspellable for one in groups if one.split == split):
            return f"no {split} row is left. Change the rows, the limit or the model."
    return None

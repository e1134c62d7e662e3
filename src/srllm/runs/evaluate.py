"""The eval stage: predictions for each system, task and condition, and results.json."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from srllm.core.errors import ModelError, RecipeError, unknown
from srllm.core.logging import inform, warn
from srllm.core.package import VERSION
from srllm.core.reading import digest, file_digest
from srllm.core.writing import MANIFEST, read_record, write_record
from srllm.data.conditions import has_raw, shuffled_name
from srllm.data.dataset import PLAIN, BuiltDataset, DatasetRow, Task
from srllm.data.rows import origin_of
from srllm.jobs.registry import scorer_of
from srllm.models.base import NoModel
from srllm.models.config import ModelSpec
from srllm.models.loading import open_model
from srllm.models.server import ServerSpec
from srllm.prompting.strategies import named_strategy
from srllm.runs.folder import PredictionIndex, RunFolder
from srllm.runs.recipe import Recipe
from srllm.runs.reuse import share_predictions
from srllm.scoring.loop import EvalName, read_predictions, summarise, write_predictions
from srllm.scoring.scorer import GRAMMAR, EvalJob
from srllm.scoring.unanswered import WithheldError, unanswered

UNTUNED, TUNED = "untuned", "tuned"
#: In a run with GRPO, the tuned model before that stage.
SUPERVISED = "supervised"
#: The keys of ``data`` that only say how structures are made.
PARSING = ("parser", "refiner")
TRAINING = ("train", "pretrain", "early_stopping", "grpo", "unspellable")
_NO_MATTER = ("output_dir", "seed", "predict", "hub")
_NO_MATTER_IN_EVAL = ("mode", "conditions", "baseline", "batch_size")
_GREEDY = (("temperature", 0), ("top_p", 1))


@dataclass(frozen=True)
class System:
    #: ``untuned``, ``tuned``, or the name that ``srllm eval --model`` was given.
    model: str
    #: The structures in its training rows, and the share of rows that carry one.
    trained_on: tuple[str, ...]
    sr_ratio: float
    condition: str
    #: Whether conditions name structures, as they do in Gen-SR.
    is_structural: bool
    #: The rest of the recipe, as far as it can change a prediction, as canonical JSON.
    settings: str

    @classmethod
    def of(cls, recipe: Recipe, model: str, condition: str, version: Mapping[str, int] | None = None) -> Self:
        # Without defaults, a key that a later release adds does not set its runs apart from earlier ones.
        settings = recipe.model_dump(mode="json", exclude=set(_NO_MATTER), exclude_defaults=True)
        settings["eval"] = _without(settings.get("eval", {}), *_NO_MATTER_IN_EVAL)
        settings["data"] = _without(settings["data"], "structure", "sr_ratio")
        settings |= version or {}
        structures = structures_of(recipe)
        ratio = getattr(recipe.data, "sr_ratio", 0) if model == TUNED and structures else 0
        is_structural = recipe.job.compares_structures
        return cls(model, structures if ratio else (), ratio, condition, is_structural, _canonical(settings))._pruned()

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        values = {"trained_on": tuple(record["trained_on"]), "settings": _canonical(record["settings"])}
        return cls(**{**record, **values})._pruned()

    def as_record(self) -> dict[str, Any]:
        return asdict(self) | {"settings": json.loads(self.settings)}

    @property
    def is_parsed(self) -> bool:
        """Whether its training rows or its test rows carry a structure."""
        return self.is_structural and (bool(self.trained_on) or self.condition != PLAIN)

    @property
    def has_structure(self) -> bool:
        return self.is_parsed or (self.is_structural and _has_corpus(json.loads(self.settings)))

    @property
    def reads_training_rows(self) -> bool:
        """Pretraining on files alone does not."""
        settings = json.loads(self.settings)
        return self.model == TUNED and ("train" in settings or not _has_corpus(settings))

    @property
    def is_shuffled(self) -> bool:
        return self.is_parsed and self.shuffled() == self

    def text_only(self) -> Self:
        """Its control. Pretraining on files of structures has no counterpart in text, so the control lacks it."""
        settings = json.loads(self.settings)
        if _has_corpus(settings):
            del settings["pretrain"]
        model = UNTUNED if self.model == TUNED and settings.keys().isdisjoint({"train", "pretrain"}) else self.model
        plain = replace(self, model=model, trained_on=(), sr_ratio=0, condition=PLAIN, settings=_canonical(settings))
        return plain._pruned()

    def shuffled(self) -> Self:
        return self.renamed(shuffled_name)

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """With each structure's name changed."""
        condition = PLAIN if self.condition == PLAIN else rename(self.condition)
        return replace(self, trained_on=tuple(map(rename, self.trained_on)), condition=condition)

    def without_parser(self) -> Self:
        settings = json.loads(self.settings)
        return replace(self, settings=_canonical(settings | {"data": _without(settings["data"], *PARSING)}))

    def _pruned(self) -> Self:
        settings = json.loads(self.settings)
        decoding = settings["eval"].get("decoding", {})
        settings["eval"]["decoding"] = dict(item for item in decoding.items() if item not in _GREEDY)
        # An `eval` section that is written out has an empty `decoding`, and one that is left out has none.
        settings["eval"] = {key: value for key, value in settings["eval"].items() if value != {}}
        if self.model != TUNED:
            settings = _without(settings, *TRAINING)
            model = settings.get("model", {})
            settings["model"] = _without(model, "use_peft", *(key for key in model if key.startswith("lora_")))
        needed = "prompting" in settings["eval"] and named_strategy(settings["eval"]["prompting"]).needs_structure
        if needed and not has_raw(self.condition, needed):
            del settings["eval"]["prompting"]  # such rows are asked zero-shot
        pruned = replace(self, settings=_canonical(settings))
        if not pruned.reads_training_rows:
            pruned = replace(pruned, trained_on=(), sr_ratio=0)
        return pruned.without_parser() if pruned.is_structural and not pruned.is_parsed else pruned


def structures_of(recipe: Recipe) -> tuple[str, ...]:
    return tuple(getattr(recipe.data, "structure", ())) if recipe.job.compares_structures else ()


def _has_corpus(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("pretrain", {}).get("files"))


def _without(values: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def _canonical(settings: Mapping[str, Any]) -> str:
    """3 and 3.0 epochs are one setting."""
    plain = json.loads(json.dumps(settings), parse_float=lambda text: _whole_if_it_is(float(text)))
    return json.dumps(plain, sort_keys=True, ensure_ascii=False)


def _whole_if_it_is(number: float) -> float:
    return int(number) if number.is_integer() else number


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


def row_identities(dataset: BuiltDataset) -> dict[str, str]:
    """By task, a fingerprint of the test rows' places, inputs and references. No structure or instruction moves it."""
    rows: dict[str, dict[str, str]] = {name: {} for name in dataset.manifest["tasks"]}
    for chunk in dataset.chunks("test"):
        for row in chunk:
            if row["condition"] == PLAIN or origin_of(row) not in rows[row["task"]]:
                text = row["prompt"][-1]["content"] if row["condition"] == PLAIN else None
                rows[row["task"]][origin_of(row)] = digest(text, row["completion"], row.get("references"))
    return {name: digest(sorted(found.items())) for name, found in rows.items()}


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
                    job = EvalJob(model, task, condition, mode, recipe.eval, recipe.seed, dataset.folder)
                    rows = _test_rows(dataset, name, taken)
                    # A model that cells share has its own manifest in each, and so another fingerprint.
                    weights = digest(trained, training) if training else model.fingerprint
                    key = digest(weights, _shared_asking(recipe, mode), prompting, _question(job, rows, dataset))
                    draft = index.draft(eval_name, entry)
                    if not share_predictions(key, folder, draft):
                        inform(title := f"Scoring {label} on {name}, {condition}")
                        refuses = _refuses_overlong(recipe, spec, task)
                        write_predictions(scorer_of(task), job, rows, draft, title, refuse_overlong=refuses)
                    index.finish(eval_name, entry, key)
                if as_trained or label not in records:
                    # To a comparison, the model before GRPO is the tuned model of a recipe without it.
                    made = (recipe.without_grpo(), TUNED) if label == SUPERVISED else (recipe, label)
                    system = System.of(*made, condition, _version(task, condition))
                    about = {"system": system.as_record(), "seed": recipe.seed}
                    index.describe(eval_name, about | {"training": _amount(training)})
    stale = index.outdated_by(current)
    keys = {(label, record.get("key")) for label, record in records.items()}
    own = {name: entry["trained"] for name, entry in index.entries.items() if "trained" in entry}
    stale |= {name for name, key in own.items() if (name.model, key) not in keys} - current
    stale |= {name for name, entry in index.entries.items() if entry.get("prompting") != prompting.get("prompting")}
    shown = _asked_alike(index, [name for name in index.entries if name not in stale], current)
    results = _results(dataset, {name: index.file(name) for name in shown}, folder)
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
    return inputs | ({"examples": dataset.manifest["splits"].get("train", "")} if strategy.needs_example else {})


def _shared_asking(recipe: Recipe, mode: str) -> Any:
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


def _amount(training: Mapping[str, Any] | None) -> dict[str, int] | None:
    return {"steps": training["steps"], "rows": training["rows"]["train"]} if training else None


def _controls_first(model: str) -> tuple[bool, bool]:
    return model != UNTUNED, model != SUPERVISED


def _results(dataset: BuiltDataset, files: Mapping[EvalName, Path], folder: RunFolder) -> dict[str, Any]:
    tasks = dataset.manifest["tasks"]
    models = list(dict.fromkeys(sorted((name.model for name in files), key=_controls_first)))

    def order(name: EvalName) -> tuple[int, str, int, int]:
        conditions = list(scorer_of(tasks[name.task]).conditions(tasks[name.task]))
        return list(tasks).index(name.task), name.mode, models.index(name.model), conditions.index(name.condition)

    tallies, withheld = {}, {}
    for name in sorted(files, key=order):
        lines = read_predictions(files[name], tasks[name.task])
        tallies[name] = scorer_of(tasks[name.task]).tally(tasks[name.task], lines)
        if lack := unanswered(lines):
            withheld[name] = asdict(name) | lack
    summary = summarise(tallies, withheld)
    if {UNTUNED, SUPERVISED} <= set(models):  # what GRPO added is a comparison too
        own = {name: tally for name, tally in tallies.items() if name.model in (SUPERVISED, TUNED)}
        added = summarise(own, withheld.keys() & own)["comparisons"]
        summary["comparisons"] += [one for one in added if one["model"] != one["against"]["model"]]
    for score in summary["scores"]:
        score |= _version(tasks.get(score["task"], {}), score["condition"])
    return {
        "version": VERSION,
        **summary,
        **({"withheld": list(withheld.values())} if withheld else {}),
        "dataset": {key: dataset.manifest[key] for key in ("splits", "counts", "report")},
        "training": read_record(folder.model / MANIFEST).get("training") if TUNED in models else None,
    }

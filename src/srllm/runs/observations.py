"""Reading the saved predictions of runs and studies, checked to be on the same rows and in one scoring mode."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError
from srllm.core.reading import digest
from srllm.core.writing import read_record
from srllm.data.dataset import PLAIN, BuiltDataset, Prediction, Task
from srllm.data.rows import origin_of
from srllm.jobs.registry import JOBS, scorer_of
from srllm.runs.folder import RUN, STUDY, PredictionIndex, RunFolder
from srllm.runs.systems import SUPERVISED, TUNED, UNTUNED, System
from srllm.scoring.loop import EvalName, read_predictions
from srllm.scoring.scorer import ItemStats
from srllm.scoring.unanswered import unanswered


@dataclass(frozen=True)
class Guessing:
    """How a system's answers to a task with labels stand to answering without reading."""

    #: The label that it gave to every row, if there is one.
    only_label: str | None
    commonest_label: str
    #: What giving the commonest label to every row would have counted.
    tally: ItemStats


@dataclass(frozen=True)
class Observation:
    """One system's answers to one task, at one seed."""

    system: System
    seed: int
    task: str
    mode: str
    file: Path
    #: Its cell's value on each axis of its study.
    labels: Mapping[str, str]
    #: Equal for observations that are copies of each other.
    key: str
    #: Equal for the same test rows.
    identity: str
    #: The ``steps`` and ``rows`` of its training, if it had any.
    training: Mapping[str, int] | None
    tally: ItemStats
    #: The mean ``prompt`` and ``completion`` tokens of a row, if they were counted.
    tokens: Mapping[str, float] | None
    #: Why it has no score, if a server left some of its rows unanswered.
    withheld: Mapping[str, Any] | None = None
    #: What its run calls the model.
    model: str = TUNED
    #: Its condition's place among its task's, of which the control is the first.
    place: int = 0
    #: By split, how many rows fell back to plain text, and of how many that were to carry a structure.
    fallbacks: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    guessing: Guessing | None = None
    #: Equal where the same rows were shown examples with the same answers.
    examples: str | None = None
    #: Its recipe's.
    description: str | None = None


def in_order(observations: Sequence[Observation]) -> list[Observation]:
    """A run's, by task and mode, and with each control before what it controls."""
    tasks = list(dict.fromkeys(one.task for one in observations))
    models = list(dict.fromkeys([UNTUNED, SUPERVISED, *(one.model for one in observations)]))
    return sorted(observations, key=lambda one: (tasks.index(one.task), one.mode, models.index(one.model), one.place))


def row_identities(dataset: BuiltDataset) -> dict[str, str]:
    """By task, a fingerprint of the test rows' places, inputs and references. No structure or wording moves it."""
    rows: dict[str, dict[str, str]] = {name: {} for name in dataset.manifest["tasks"]}
    plain_input = JOBS[dataset.manifest["builder"]].plain_input
    for chunk in dataset.chunks("test"):
        for row in chunk:
            if row["condition"] == PLAIN or origin_of(row) not in rows[row["task"]]:
                text = plain_input(row, dataset.manifest["tasks"][row["task"]]) if row["condition"] == PLAIN else None
                rows[row["task"]][origin_of(row)] = digest(text, row["completion"], row.get("references"))
    return {name: digest(sorted(found.items())) for name, found in rows.items()}


def read_observations(paths: Sequence[Path], notes: list[str]) -> list[Observation]:
    """All in one scoring mode for each task. ``notes`` is told what was left out."""
    runs: list[list[Observation]] = []
    tasks: set[str] = set()
    for path in paths:
        cells = [list(_read_run(folder, labels, notes)) for folder, labels in runs_in(path, notes)]
        if not any(cells):
            raise InputError("has no current scores. Finish it with `srllm run` or `srllm eval`.", path)
        if unfinished := cells.count([]):
            notes.append(f"{unfinished} of the {len(cells)} cells of {path.name} have no current scores yet.")
        own = {one.task for cell in cells for one in cell}
        if tasks and tasks.isdisjoint(own):
            raise InputError(f"has other test rows than {paths[0]}: they have no task in common.", path)
        tasks |= own
        runs += cells
    found = _in_one_mode(runs, notes)
    first: dict[str, Observation] = {}
    for one in found:
        if one.identity != (other := first.setdefault(one.task, one)).identity:
            problem = f"has other test rows of {one.task} than {other.file}: their ids, inputs or references differ."
            raise InputError(f"{problem} Score both on the same rows.", one.file)
    return found


def runs_in(path: Path, notes: list[str]) -> list[tuple[RunFolder, dict[str, str]]]:
    if study := read_record(path / STUDY):
        try:
            cells = {RunFolder(path / cell["name"]): dict(cell["labels"]) for cell in study["cells"]}
        except (KeyError, TypeError, ValueError):
            raise InputError("is damaged. `srllm run` on the study will write it again.", path / STUDY) from None
        others = {RunFolder(marker.parent) for marker in path.glob(f"*/{RUN}")} - cells.keys()
        if scored := sum(other.results.is_file() for other in others):
            notes.append(f"{scored} scored cell(s) of {path.name} are not in its latest grid, and are left out.")
        return list(cells.items())
    if not (path / RUN).is_file():
        problem = "is neither a run folder nor a study folder." if path.exists() else "no such folder."
        raise InputError(f"{problem} Name a recipe's `output_dir`.", path)
    return [(RunFolder(path), {})]


def _read_run(folder: RunFolder, labels: dict[str, str], notes: list[str]) -> Iterator[Observation]:
    index, dataset = PredictionIndex(folder.predictions), BuiltDataset.open(folder.dataset)
    if index.cut_short:
        raise InputError("has lost rows. `srllm eval` will make it again.", index.cut_short[0])
    test_key = dataset.test_key if dataset.manifest else None
    usable = [name for name, entry in index.entries.items() if entry["test_rows"] == test_key and name in index.about]
    if usable and (outdated := len(index.entries) - len(usable)):
        notes.append(f"{outdated} predictions file(s) of {folder.path.name} do not match its recipe and are left out.")
    identities = row_identities(dataset) if usable else {}
    for name in usable:
        yield observe(index, name, index.about[name], dataset, identities[name.task], labels)


def observe(
    index: PredictionIndex,
    name: EvalName,
    about: Mapping[str, Any],
    dataset: BuiltDataset,
    identity: str = "",
    labels: Mapping[str, str] | None = None,
) -> Observation:
    """One trial of a run. ``about`` has its system, seed and training, and ``identity`` is that of its test rows."""
    task, file, system = dataset.manifest["tasks"][name.task], index.file(name), System.from_record(about["system"])
    lines, tally, answered = _read_trial(task, file)
    shown = [line.get("conversation", [])[-2:-1] for line in lines if line.get("prompting") == "one_shot"]
    return Observation(
        system=system,
        seed=about["seed"],
        task=name.task,
        mode=name.mode,
        file=file,
        labels=labels or {},
        key=str(index.keys[name]),
        identity=digest(identity, answered),
        training=about["training"],
        tally=tally,
        tokens=_tokens(lines),
        withheld={"run": file.parents[1].name, **asdict(name), **lack} if (lack := unanswered(lines)) else None,
        model=name.model,
        place=list(scorer_of(task).conditions(task)).index(name.condition),
        fallbacks=_fallbacks(system, name.task, lines, dataset.manifest) if system.is_parsed else {},
        guessing=_guessing(task, lines) if "labels" in task else None,
        examples=digest(shown) if shown else None,
        description=about.get("description"),
    )


def _fallbacks(
    system: System, task: str, lines: Sequence[Prediction], manifest: Mapping[str, Any]
) -> dict[str, tuple[int, int]]:
    found = {"test": (sum(line["structure"] != system.condition for line in lines), len(lines))}
    if system.trained_on:
        counts = [one for one in manifest["counts"] if (one["task"], one["split"]) == (task, "train")]
        lost = manifest["report"][task]["fell_back_to_text"].get("train", 0)
        found["training"] = lost, lost + sum(one["rows"] for one in counts if one["structure"] != PLAIN)
    return found


def _guessing(task: Task, lines: Sequence[Prediction]) -> Guessing:
    given = {line["prediction"] for line in lines}
    commonest = Counter(line["reference"] for line in lines).most_common(1)[0][0]
    tally = scorer_of(task).tally(task, [line | {"prediction": commonest} for line in lines])
    return Guessing(given.pop() if len(given) == 1 else None, commonest, tally)


def _read_trial(task: Task, file: Path) -> tuple[list[dict[str, Any]], ItemStats, str]:
    """The file's lines, their counts, and a fingerprint of the rows that they answer."""
    try:
        lines = read_predictions(file, task)
        if not lines:
            raise ValueError
        tally = scorer_of(task).tally(task, lines)
        answered = digest([(origin_of(line), line["reference"]) for line in lines])
    except (KeyError, TypeError, ValueError):
        raise InputError("is damaged. Delete it, and `srllm eval` will make it again.", file) from None
    return lines, tally, answered


def _tokens(lines: Sequence[Mapping[str, Any]]) -> dict[str, float] | None:
    counts = {kind: [line.get(f"{kind}_tokens") or 0 for line in lines] for kind in ("prompt", "completion")}
    return {kind: sum(found) / len(found) for kind, found in counts.items()} if any(counts["prompt"]) else None


def _in_one_mode(runs: Sequence[Sequence[Observation]], notes: list[str]) -> list[Observation]:
    """A run may have been scored in several modes. Of those that all runs have, the first run's latest is taken."""
    common: dict[str, list[Observation]] = {}
    for run in runs:
        for task in dict.fromkeys(one.task for one in run):
            own = [one for one in run if one.task == task]
            earlier = common.get(task, own)
            common[task] = [one for one in earlier if any(one.mode == other.mode for other in own)]
            if not common[task]:
                problem = f"scores {task} by {own[0].mode}, and {earlier[0].file.parents[1]} by {earlier[0].mode}."
                fix = "Score both in one mode, with `srllm eval RUN/recipe.yaml eval.mode=generate`."
                raise InputError(f"{problem} {fix}", own[0].file.parents[1])
    kept = [one for run in runs for one in run if one.mode == common[one.task][-1].mode]
    if others := sum(map(len, runs)) - len(kept):
        notes.append(f"{others} predictions file(s) in another scoring mode are left out.")
    return kept

"""Recipes from Python: ``build_dataset``, ``run``, and the ``Run`` that they leave."""

import io
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from srllm.api.arguments import check_keywords, file_path
from srllm.api.comparing import Comparison, withheld
from srllm.api.hub import PushOptions, hub_settings, push_after_run
from srllm.api.printing import as_html, print_run, run_tables
from srllm.core.errors import InputError, unknown
from srllm.core.logging import public, warn
from srllm.core.process import process_kept
from srllm.core.writing import read_record
from srllm.data.dataset import BuiltDataset
from srllm.runs import pipeline, study
from srllm.runs.folder import RUN, STUDY, PredictionIndex, RunFolder
from srllm.runs.grid import Study, load_plan
from srllm.runs.recipe import Overrides, RecipeSource, one_recipe, read_recipe
from srllm.runs.report.answers import paragraphs
from srllm.scoring.loop import read_predictions

if TYPE_CHECKING:
    import pandas as pd
    from datasets import DatasetDict

_TRIAL = ("task", "model", "condition", "mode")


class Run:
    """A run's folder, as :func:`run` and :func:`load_run` give it. It shows its scores in a notebook.

    Attributes:
        path: The folder.
        results: Its ``results.json``, which is empty until it is scored. After a ``predict`` section, ``submission``
            has the latest submission's report.

    >>> done = srllm.load_run("runs/reviews")
    >>> done.results["scores"][0]["task"], done.model.name
    ('reviews', 'model')
    """

    def __init__(self, path: Path) -> None:
        self.path, self._folder = path, RunFolder(path)
        self.results: dict[str, Any] = self._read_results()

    def _read_results(self) -> dict[str, Any]:
        reports = self._folder.submissions.glob("[!.]*/report.json")
        latest = max(reports, key=lambda file: file.stat().st_mtime, default=None)
        return read_record(self._folder.results) | ({"submission": read_record(latest)} if latest else {})

    @property
    def answer(self) -> str:
        """What was compared and what was found, in a few sentences. A cell of a study leaves that to the study.

        >>> "The text-only control is missing" in srllm.load_run("runs/reviews").answer
        True
        """
        return "\n\n".join(paragraphs(self.results.get("answer")))

    @property
    def model(self) -> Path:
        """The folder of the trained model or adapter, for ``from_pretrained`` or :func:`load_parser`."""
        if not self._folder.model.is_dir():
            raise InputError("has no trained model. Run a recipe that has a `train` section.", self.path)
        return self._folder.model

    @public
    def to_pandas(self) -> "pd.DataFrame":
        """A row for each score, with its 95% interval as ``low`` and ``high``. Shares run from 0 to 1.

        >>> list(srllm.load_run("runs/reviews").to_pandas())
        ['task', 'model', 'condition', 'mode', 'rows', 'metric', 'score', 'low', 'high']
        """
        import pandas as pd

        for reason in withheld(self.results):
            warn(reason)
        rows = [
            [*(one[key] for key in _TRIAL), one["rows"], metric, found["score"], *(found["interval"] or [None] * 2)]
            for one in self.results.get("scores", [])
            for metric, found in one["metrics"].items()
        ]
        return pd.DataFrame(rows, columns=[*_TRIAL, "rows", "metric", "score", "low", "high"])

    @public
    def predictions(
        self, task: str | None = None, model: str | None = None, condition: str | None = None
    ) -> "pd.DataFrame":
        """A row for each test row, under each model and condition, with its ``reference`` and ``prediction``.

        Args:
            task: Keep only this task's rows.
            model: Keep only those of ``untuned`` or of ``tuned``.
            condition: Keep only those asked in this way, such as ``none`` (text alone) or ``amr``.

        >>> rows = srllm.load_run("runs/reviews").predictions(model="tuned", condition="none")
        >>> len(rows), rows["reference"][0]
        (8, 'down')
        """
        import pandas as pd

        files = self._prediction_files()
        if not files:
            raise InputError("has no predictions yet. Finish it with `srllm.run`.", self.path)
        for name, wanted in {"task": task, "model": model, "condition": condition}.items():
            known = {trial[name] for trial in files.values()}
            if wanted is not None and wanted not in known:
                raise InputError(f"`{name}`: {unknown(name, wanted, known)}")
            files = {file: trial for file, trial in files.items() if wanted in (None, trial[name])}
        return pd.DataFrame([row for file, trial in files.items() for row in _answers(file, trial)])

    def _prediction_files(self) -> dict[Path, dict[str, str]]:
        index = PredictionIndex(self._folder.predictions)
        return {index.file(name): {key: getattr(name, key) for key in _TRIAL} for name in index.entries}

    @public
    def predict(self, rows: Any, *, task: str | None = None, condition: str | None = None) -> Any:
        """The model's answer for each new, unlabelled row, which is parsed and prompted as the test rows were.

        A row that gets no answer has ``None``, and a warning says why.

        Args:
            rows: A list of dicts, a ``DataFrame``, a ``Dataset`` or a table's ``Path``, with the task's inputs. For a
                task of one input, texts will do. One row or one text gives one answer.
            task: The task to ask, if the rows have the inputs of several.
            condition: What the prompts carry, such as ``amr``, or ``none`` for text alone. By default it is the first
                structure that the model was trained with.

        >>> new = [{"text": "n7 is good", "text_fol": "Good(n7)"}]
        >>> srllm.load_run("runs/reviews").predict(new)[0] in ("up", "down")
        True
        """
        from srllm.api.predicting import predict

        return predict(self.path, rows, task, condition)

    @public
    def push_to_hub(
        self, model: str | None = None, dataset: str | None = None, **options: Unpack[PushOptions]
    ) -> dict[str, str]:
        """Publish the run's model, its dataset or both, and give the address of each. New repos are private.

        Args:
            model: The repo for the model, as ``owner/name``. Without either repo, the recipe's ``hub`` section is used.
            dataset: The repo for the dataset.
            options: The flags of ``srllm push``: ``merged``, ``base_model``, ``public`` and ``allow_restricted``.

        >>> srllm.load_run("runs/reviews").push_to_hub(dataset="ada/reviews")
        {'dataset': '.../datasets/ada/reviews'}
        """
        from srllm.runs.hub.push import packed, run_at, send_all

        check_keywords(options, PushOptions)
        folder = run_at(self.path)
        hub = hub_settings(folder, model, dataset, options)
        with process_kept(), packed(folder, hub) as uploads:
            return {receipt.upload.kind: receipt.url for receipt in send_all(uploads, public=hub.public)}

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        shown = {key: value for key, value in self.results.items() if key != "scores" or value}
        print_run(shown, stream := io.StringIO())
        return "\n\n".join([self._heading, *withheld(self.results), stream.getvalue()]).rstrip()

    def _repr_html_(self) -> str:
        answer = paragraphs(self.results.get("answer"))
        return as_html(run_tables(self.results), [self._heading, *withheld(self.results)], answer)

    @property
    def _heading(self) -> str:
        return f"The run in {self.path}{'' if self.results else ' has no scores yet'}."


def _answers(file: Path, trial: dict[str, str]) -> Iterator[dict[str, Any]]:
    task = BuiltDataset.open(RunFolder(file.parents[1]).dataset).manifest["tasks"].get(trial["task"], {})
    for line in read_predictions(file, task):
        # The user's own table may have a column such as `model`.
        yield trial | {f"source_{key}" if key in trial else key: value for key, value in line.items() if key != "task"}


class _StudyRun(Run):
    """A grid's folder. Its ``results`` are the comparison of its cells."""

    def _read_results(self) -> dict[str, Any]:
        return read_record(self.path / study.COMPARISON)

    @property
    def model(self) -> Path:
        raise InputError("holds a study. Give `load_run` one of its cells' folders.", self.path)

    def to_pandas(self) -> "pd.DataFrame":
        return Comparison(self.results).to_pandas() if self.results else super().to_pandas()

    def _prediction_files(self) -> dict[Path, dict[str, str]]:
        return {
            file: {"cell": cell["name"]} | trial
            for cell in read_record(self.path / STUDY)["cells"]
            for file, trial in Run(self.path / cell["name"])._prediction_files().items()
        }

    def __repr__(self) -> str:
        return repr(Comparison(self.results)) if self.results else self._heading

    def _repr_html_(self) -> str:
        return Comparison(self.results)._repr_html_() if self.results else as_html([], [self._heading])


@public
def load_run(path: str | os.PathLike[str]) -> Run:
    """Open the folder of an earlier run, or of a study. No model is loaded.

    Args:
        path: A recipe's ``output_dir``.

    >>> srllm.load_run("runs/reviews")
    The run in .../runs/reviews.
    <BLANKLINE>
    Scores in percent, with 95% intervals...
    """
    folder = file_path(path, "path").absolute()
    if (folder / STUDY).is_file():
        return _StudyRun(folder)
    if not (folder / RUN).is_file():
        raise InputError("is not a run's folder. Give `path` the `output_dir` of a recipe that has run.", folder)
    return Run(folder)


@public
def run(recipe: RecipeSource, overrides: Overrides | None = None) -> Run:
    """Build, train, score, predict and push, as ``srllm run`` does. Stages whose inputs have not changed are reused.

    A recipe with a ``grid`` runs each cell. The ``results`` are then the cells' comparison.

    Args:
        recipe: A shipped name such as ``quickstart``, the path of a YAML file, or a dict with the same keys.
        overrides: Values by their dotted keys, as in ``{"train.max_steps": 2}``. ``None`` removes a key.

    >>> done = srllm.run("reviews.yaml", {"output_dir": "runs/short", "train.max_steps": 1})
    >>> done.results["training"]["steps"]
    1
    """
    plan = load_plan(recipe, overrides or ())
    with process_kept():
        if isinstance(plan, Study):
            study.run(plan)
            return load_run(plan.folder)
        pipeline.run(plan)
        push_after_run(plan)
    return load_run(plan.output_dir)


@public
def build_dataset(recipe: RecipeSource, overrides: Overrides | None = None) -> "DatasetDict":
    """Build a recipe's dataset, and give its splits, which TRL's ``SFTTrainer`` and ``GRPOTrainer`` take as they are.

    Each row has a ``prompt`` and a ``completion``, as chat messages, and the completion's text as ``reference``. The
    dataset is also saved in the recipe's ``output_dir``, if it has one.

    Args:
        recipe: A shipped name, the path of a YAML file, or a dict. In a dict, a task's ``dataset`` may be a
            ``Dataset`` or a ``DatasetDict``.
        overrides: Values by their dotted keys, as in ``{"data.sr_ratio": 1}``.

    >>> rows = srllm.build_dataset("quickstart", {"data.structure": "fol"})
    >>> list(rows), rows["train"][0]["completion"][0]["role"]
    (['train', 'validation', 'test'], 'assistant')
    """
    file = read_recipe(recipe, overrides or ())
    with tempfile.TemporaryDirectory() as scratch:
        settings = one_recipe(file, {"output_dir": scratch} | file.values)
        with process_kept():
            return _loaded(pipeline.build(settings))


def _loaded(built: BuiltDataset) -> "DatasetDict":
    """In memory, since a later build replaces the files."""
    import pyarrow.compute as compute
    import pyarrow.parquet
    from datasets import Dataset, DatasetDict

    splits = DatasetDict()
    for split in built.manifest["splits"]:
        table = pyarrow.parquet.read_table(built.file(split)).replace_schema_metadata()
        answers = compute.struct_field(compute.list_element(table["completion"], 0), "content")
        splits[split] = Dataset(table.append_column("reference", answers), split=split)
    return splits

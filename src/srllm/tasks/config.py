"""A task as a recipe describes it. A built-in task is the same thing, kept as a file in builtin/."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from srllm.core.config import InputPath, InputPaths, Section, SettingError, as_list, load_yaml, split_revision
from srllm.core.errors import unknown
from srllm.core.logging import warn
from srllm.core.registry import Registry
from srllm.core.tables import column_key
from srllm.tasks import in_memory, own_metric
from srllm.tasks.chats import CHAT_COLUMNS
from srllm.tasks.template import PromptTemplate

Split: TypeAlias = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
Names = Annotated[list[str], BeforeValidator(as_list), Field(min_length=1)]
BuiltInMetric: TypeAlias = Literal[
    "classification", "multirc", "entity_f1", "bleu", "chrf", "rouge", "sql_match", "record", "exact_match", "numeric"
]
#: What a dataset calls the metric of a task that has a ``module:function``, for free texts and for labels.
OWN_METRIC, OWN_METRIC_OF_LABELS = "function", "function_of_labels"
#: Beside an input called ``instruction``, these may be empty, as they are in Alpaca and in Dolly.
_OPTIONAL_BESIDE_INSTRUCTION = ("input", "context")
LAYOUTS: Registry[Any] = Registry(
    "layout",
    ag_news="srllm.tasks.layouts:AG_NEWS",
    conll="srllm.tasks.layouts:CONLL",
    logic="srllm.tasks.layouts:LOGIC",
    multirc="srllm.tasks.layouts:MULTIRC",
    parallel="srllm.tasks.layouts:PARALLEL",
    pubmed45="srllm.tasks.layouts:PUBMED45",
    record="srllm.tasks.layouts:RECORD",
    wic="srllm.tasks.layouts:WIC",
    wsc="srllm.tasks.layouts:WSC",
)


def builtin_tasks() -> dict[str, Path]:
    return {file.stem: file for file in sorted((Path(__file__).parent / "builtin").glob("*.yaml"))}


def _one_source_is_train(value: Any) -> Any:
    return {"train": value} if isinstance(value, str | list) else value


def _one_cap_is_for_each_split(value: Any) -> Any:
    return {} if value is None else value if isinstance(value, dict) else dict.fromkeys(SPLITS, value)


SplitFiles = Annotated[dict[Split, InputPaths], BeforeValidator(_one_source_is_train)]
RowCaps = Annotated[dict[Split, PositiveInt], BeforeValidator(_one_cap_is_for_each_split)]


class HubDataset(Section):
    """What ``datasets.load_dataset`` needs. An id alone stands for ``path``."""

    #: The dataset's id on the Hub.
    path: str
    #: Its configuration.
    name: str | None = None
    #: A branch, a tag or a commit.
    revision: str | None = None
    #: The dataset's split for each of ours, such as ``{train: train, test: dev}``.
    splits: dict[Split, str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_id(cls, value: Any) -> Any:
        given = {"path": value} if isinstance(value, str) else value
        if not isinstance(given, dict) or not isinstance(given.get("path"), str):
            return given
        path, revision = split_revision(given["path"], given.get("revision"))
        return given | {"path": path} | ({"revision": revision} if revision else {})


class HeldDataset(HubDataset):
    """Rows that were given from Python. ``path`` names their copy beside the saved recipe, and fingerprints them."""

    _splits: dict[str, Any] | None = None
    _recipe_folder: Path = Path()

    def load(self) -> dict[str, Any]:
        return self._splits or in_memory.load_splits(self._recipe_folder / self.path)

    def save(self, recipe_folder: Path) -> None:
        if not (recipe_folder / self.path).is_dir():
            in_memory.save_splits(self.load(), recipe_folder / self.path)


def _held_dataset(value: Any, info: ValidationInfo) -> Any:
    """A ``Dataset`` or a ``DatasetDict`` may stand wherever a Hub id does."""
    given = value if isinstance(value, dict) and "path" in value else {"path": value}
    if splits := in_memory.as_splits(given["path"]):
        if not given.get("splits") and (other := min(splits.keys() - SPLITS, default=None)):
            fix = 'Rename it, or give {"path": the DatasetDict, "splits": {"test": its name, ...}}.'
            raise ValueError(f"{unknown('split', other, SPLITS)} {fix}")
        held = HeldDataset.model_validate(given | {"path": in_memory.place_of(splits)})
        held._splits = splits
        return held
    if isinstance(given["path"], str) and in_memory.is_place(given["path"]):
        held = HeldDataset.model_validate(given)
        held._recipe_folder = (info.context or {}).get("recipe_folder") or Path()
        return held
    if hasattr(value, "__iter__") and not isinstance(value, str | dict | HubDataset):
        raise ValueError(f"should be a Hub id, a Dataset or a DatasetDict, and is a {type(value).__name__}.")
    return value


def _known_metric(value: Any, info: ValidationInfo) -> Any:
    name = own_metric.reference_to(value) if callable(value) else value
    if isinstance(name, str) and own_metric.REFERENCE.fullmatch(name):
        return name if callable(value) else own_metric.located(name, info)
    if name not in get_args(BuiltInMetric):
        raise ValueError(f"{unknown('metric', name, get_args(BuiltInMetric))} Your own is written module:function.")
    return name


class TaskConfig(Section):
    """What the model is asked, and where the rows come from."""

    #: The task's name. A built-in name brings that task's keys, and any others given here replace them. A task with its
    #: own ``instruction``, ``inputs`` and rows takes nothing from a built-in one.
    name: str = Field(pattern=r"^\w[\w-]*$")
    #: What the model is asked to do with each row.
    instruction: str = Field(min_length=1)
    #: The columns that the model reads. A list in a cell becomes one item a line.
    inputs: Names
    #: The inputs that get a structure. By default, all of them.
    structured_inputs: Names | None = None
    #: The inputs that a row may lack. By default none, but for ``input`` and ``context`` beside ``instruction``.
    optional_inputs: Annotated[list[str], BeforeValidator(as_list)] | None = None
    #: The column that holds the answer.
    label: str = "label"
    #: Decides what the label is, how a reply is read, and how it is scored: ``classification``, ``multirc``,
    #: ``entity_f1``, ``bleu``, ``chrf``, ``rouge``, ``exact_match``, ``record``, ``numeric`` or ``sql_match``. Or
    #: ``module:function``, your own ``function(prediction, reference)`` that scores one row from 0 to 1.
    metric: Annotated[str, BeforeValidator(_known_metric)] = "classification"
    #: Your own wording of the prompt.
    template: PromptTemplate | None = None
    #: The tables. Without a ``test`` split, some training rows are held out.
    files: SplitFiles | None = None
    #: In place of ``files``: a Hub dataset. From Python it may also be a ``Dataset`` or a ``DatasetDict``.
    dataset: Annotated[HubDataset | None, BeforeValidator(_held_dataset)] = None
    #: How to read a corpus that is not a flat table with a header. ``conll`` gives the columns ``tokens`` and
    #: ``ner_tags``. ``parallel`` reads ``X.fr`` beside ``X.it`` for ``inputs: [fr]`` and ``label: it``, a TSV without a
    #: header, or the Hub's ``translation`` column. ``ag_news``, ``logic``, ``multirc``, ``pubmed45``, ``record``,
    #: ``wic`` and ``wsc`` read files like those of the built-in task.
    layout: Annotated[str, AfterValidator(LAYOUTS.known)] | None = None
    #: Spider's ``tables.json``. It gives each row a column ``schema``, by the row's ``db_id``.
    schemas: InputPath | None = None
    #: Renames columns, from the source's name to the one used here, such as ``{review_text: sentence}``.
    columns: dict[str, str] = Field(default_factory=dict)
    #: A list of the labels, or renamings such as ``{0: negative, 1: positive, -1: null}``, where ``null`` marks a row
    #: as unlabelled. Any other label is an error. By default they are those of the first split, sorted. For
    #: ``entity_f1`` they are the types, and tags that are numbers count O and then each type's B- and I- tag.
    labels: dict[str, str | None] | None = None
    #: The share of rows to hold out, for a task without test rows of its own. By default it is 0.1.
    test_fraction: float | None = Field(default=None, gt=0, lt=1)
    #: What becomes of a training or validation row whose inputs are also a test row's. Built-in tasks drop it.
    overlap: Literal["keep", "drop"] = "keep"
    #: A cap on each split, or caps such as ``{train: 10000, test: 500}``. The rows are a random sample.
    max_rows: RowCaps = Field(default_factory=dict)
    #: Who made the corpus, for the dataset's card.
    credit: str | None = None
    #: The corpus's licence, for the dataset's card.
    license: str | None = None

    @property
    def is_chat(self) -> bool:
        """Whether one column holds a whole chat, whose last turn is the answer."""
        return column_key(self.label) in CHAT_COLUMNS and [*map(column_key, self.inputs)] == [column_key(self.label)]

    @property
    def scoring(self) -> str:
        """The name of its scorer."""
        return self.metric if not self.has_own_metric else OWN_METRIC_OF_LABELS if self.chooses else OWN_METRIC

    @property
    def has_own_metric(self) -> bool:
        return ":" in self.metric

    @property
    def chooses(self) -> bool:
        """Whether the answer is one of its labels. Under a metric of the user's, it is if any are given."""
        has_labels = any((self.labels or {}).values())
        return self.metric in ("classification", "multirc") or (self.has_own_metric and has_labels)

    @property
    def takes_references(self) -> bool:
        """Whether the answer is a free text, for which a row may give several references."""
        return self.scoring in ("bleu", "chrf", "rouge", OWN_METRIC)

    @property
    def required_inputs(self) -> list[str]:
        inputs = [column_key(name) for name in self.inputs]
        usual = _OPTIONAL_BESIDE_INSTRUCTION if "instruction" in inputs else ()
        optional = usual if self.optional_inputs is None else [column_key(name) for name in self.optional_inputs]
        return [name for name in inputs if name not in optional]

    @model_validator(mode="before")
    @classmethod
    def _complete_builtin(cls, value: Any) -> Any:
        given = {"name": value} if isinstance(value, str) else value
        if not isinstance(given, dict) or "name" not in given:
            return given
        builtin = builtin_tasks()
        name = str(given["name"])
        if name in builtin:
            base = load_yaml(builtin[name].read_text(encoding="utf-8"))
            if given.keys() >= {"instruction", "inputs"} and given.keys() & {"files", "dataset"}:
                if lacking := ", ".join(key for key in base if key not in given and key != "dataset"):
                    own = "has its own instruction, inputs and rows, so it takes nothing from the built-in task"
                    warn(f"{name} {own} ({lacking}). Another name would make that plain.", once=True)
                return given
            if given.get("files"):
                base.pop("dataset", None)
            elif "dataset" not in base | given:
                raise SettingError("name", f"{name} is not on the Hub. Give it its makers' `files`.")
            if isinstance(given.get("columns"), dict):
                given = given | {"columns": base.get("columns", {}) | given["columns"]}
            return base | given
        if not given.keys() & {"instruction", "inputs"}:
            raise SettingError("name", f"{unknown('task', name, builtin)} Your own needs `instruction` and `inputs`.")
        return given

    @field_validator("labels", mode="before")
    @classmethod
    def _labels_are_text(cls, value: Any) -> Any:
        if isinstance(value, list):
            return {str(label): str(label) for label in value}
        if isinstance(value, dict):
            return {str(label): None if answer is None else str(answer) for label, answer in value.items()}
        return value

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if bool(self.files) == bool(self.dataset):
            raise ValueError("give either `files` or `dataset` (a Hub id) as the source of the rows.")
        if column_key(self.label) in map(column_key, self.inputs) and not self.is_chat:
            raise SettingError("inputs", f"{self.label!r} is the label, so the prompt would give the answer away.")
        for key in ("structured_inputs", "optional_inputs"):
            for name in getattr(self, key) or []:
                if name not in self.inputs:
                    raise SettingError(key, unknown("input", name, self.inputs))
        if not self.required_inputs:
            raise SettingError("optional_inputs", "names every input. A row needs at least one.")
        if self.template:
            self.template.check([column_key(name) for name in self.inputs])
        return self

    @model_validator(mode="after")
    def _suits_its_metric(self) -> Self:
        if self.metric == "sql_match" and not self.schemas:
            raise SettingError("schemas", "is missing. Name the tables.json that describes the databases.")
        if self.schemas and self.metric != "sql_match":
            raise SettingError("schemas", "is only for `metric: sql_match`. Set that, or remove this.")
        if self.metric == "multirc" and len(self.inputs) < 2:
            raise SettingError("inputs", "multirc needs the question's columns, and then the candidate answer's.")
        if not self.chooses and self.metric != "entity_f1" and any((self.labels or {}).values()):
            raise SettingError(
                "labels", f"the answers of {self.metric} are free text. Keep only the marks of a hidden one, as null."
            )
        return self

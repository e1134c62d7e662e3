"""Each built-in task, from its makers' files and from a local dataset with the Hub's columns."""

import datasets
import pytest

from srllm import InputError
from srllm.tasks.config import TaskConfig, builtin_tasks
from srllm.tasks.loading import TaskReader
from tests.support.corpora import CORPORA, from_files, from_hub


def answers(task, split="test"):
    return [example.answer for example in TaskReader(TaskConfig.model_validate(task)).examples(split)]


def like_the_hub(folder, inputs, names, splits):
    features = datasets.Features(dict.fromkeys(inputs, datasets.Value("string")))
    features["label"] = datasets.ClassLabel(names=names)
    for split, labels in splits.items():
        columns = {name: [f"{name} {split} {at}" for at in range(len(labels))] for name in inputs}
        datasets.Dataset.from_dict(columns | {"label": labels}, features).to_parquet(folder / f"{split}.parquet")
    return str(folder)


@pytest.fixture(autouse=True)
def own_datasets_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path_factory.mktemp("datasets"))


def rows(task):
    reader = TaskReader(TaskConfig.model_validate(task))
    return [[*(one.cells[name] for name in reader.inputs), "\n".join(one.answers)] for one in reader.examples("test")]


@pytest.mark.parametrize("name", builtin_tasks())
def test_the_makers_layout_gives_the_labelled_rows(name, tmp_path):
    assert rows(from_files(name, tmp_path)) == CORPORA[name].expected


@pytest.mark.parametrize("name", sorted(builtin_tasks().keys() - {"pubmed45"}))
def test_the_hub_s_layout_gives_the_same_rows_as_a_dataset_and_as_a_download(name, tmp_path):
    task = from_hub(name, tmp_path / name)
    assert rows(task) == CORPORA[name].expected
    download = {"dataset": None, "files": {"test": str(tmp_path / name / "rows.parquet")}}
    assert rows(task | download) == CORPORA[name].expected


def test_sst2_is_scored_on_its_validation_split(tmp_path):
    hub = like_the_hub(tmp_path, ["sentence"], ["neg", "pos"], {"train": [0], "validation": [1, 0], "test": [-1]})
    splits = TaskConfig.model_validate("sst2").dataset.splits
    assert answers({"name": "sst2", "dataset": {"path": hub, "splits": splits}}) == ["positive", "negative"]


def test_a_user_s_dataset_gives_its_class_names(tmp_path):
    hub = like_the_hub(tmp_path, ["text"], ["calm", "angry"], {"train": [1, -1, 0]})
    task = {"name": "mood", "instruction": "Mood?", "inputs": "text", "dataset": hub}
    assert answers(task, "train") == ["angry", "calm"]
    with pytest.raises(InputError, match="unknown split 'dev'"):
        answers(task | {"dataset": {"path": hub, "splits": {"test": "dev"}}})


@pytest.mark.parametrize(
    ("name", "files", "label", "count", "total"),
    [
        ("sst2", "sst2/dev.tsv", "positive", 444, 872),
        ("paws", "paws/test.tsv", "yes", 439, 1000),
        ("snli", "snli/snli_1.0_test.jsonl", "neutral", 4, 10),
        ("snli", "snli/snli_1.0_test.txt", "neutral", 4, 10),
        ("snli", "snli/subset_kaushik/test.tsv", "neutral", 123, 400),
        ("snli", "snli/with_parses/*.tsv", "neutral", 160, 480),
        ("ag_news", "ag_news/test.csv", "World", 268, 1000),
        ("wic", "wic/test/test.data.txt", "yes", 503, 1000),
        ("superglue_wic", "superglue/WiC/val.jsonl", "yes", 47, 100),
        ("boolq", "superglue/BoolQ/val.jsonl", "yes", 70, 100),
        ("cb", "superglue/CB/val.jsonl", "contradiction", 28, 56),
        ("copa", "superglue/COPA/val.jsonl", "choice2", 45, 100),
        ("rte", "superglue/RTE/val.jsonl", "entailment", 52, 100),
        ("wsc", "superglue/WSC/val.jsonl", "yes", 38, 104),
    ],
)
def test_the_makers_files(shared, name, files, label, count, total):
    found = answers({"name": name, "files": {"test": str(shared / "data" / files)}})
    assert (found.count(label), len(found)) == (count, total)


def test_wic_s_tokenised_sentences_become_those_of_superglue(shared):
    makers = rows({"name": "wic", "files": {"test": str(shared / "data/wic/dev/dev.data.txt")}})
    superglue = rows({"name": "wic", "files": {"test": str(shared / "data/superglue/WiC/val.jsonl")}})
    assert len(superglue) == 100
    assert [row for row in superglue if row not in makers] == []


def test_classes_that_are_named_by_numbers_go_by_their_names(tmp_path):
    hub = like_the_hub(tmp_path, ["text"], ["1", "2", "3"], {"train": [0, 1, 2]})
    task = {"name": "stars", "instruction": "Stars?", "inputs": "text", "dataset": hub, "labels": [1, 2, 3]}
    assert answers(task, "train") == ["1", "2", "3"]


def test_a_copy_that_numbers_its_classes_otherwise_is_refused(tmp_path):
    names = ["entailment", "contradiction", "neutral"]
    task = {"name": "snli", "dataset": like_the_hub(tmp_path, ["premise", "hypothesis"], names, {"test": [0, 1, 2]})}
    with pytest.raises(InputError, match="calls its class 1 'contradiction', but the task's `labels` take it for 'neu"):
        answers(task)
    assert answers(task | {"labels": names}) == names


def test_an_input_s_classes_keep_their_names(tmp_path):
    topic, label = datasets.ClassLabel(names=["food", "film"]), datasets.ClassLabel(names=["neg", "pos"])
    features = datasets.Features({"sentence": topic, "label": label})
    datasets.Dataset.from_dict({"sentence": [1], "label": [0]}, features).to_parquet(tmp_path / "test.parquet")
    assert rows({"name": "sst2", "dataset": str(tmp_path)}) == [["film", "negative"]]

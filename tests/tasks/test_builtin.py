"""Each built-in task, from its makers' files and from a local dataset with the Hub's columns."""

import datasets
import pytest

from srllm import InputError
from srllm.tasks.config import TaskConfig
from srllm.tasks.examples import TaskReader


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


def test_snli_leaves_out_unlabelled_rows(tmp_path):
    names = ["entailment", "neutral", "contradiction"]
    hub = like_the_hub(tmp_path, ["premise", "hypothesis"], names, {"train": [0], "test": [0, -1, 1, 2]})
    assert answers({"name": "snli", "dataset": hub}) == names


def test_paws_numbers_become_words(tmp_path):
    hub = like_the_hub(tmp_path, ["sentence1", "sentence2"], ["0", "1"], {"train": [0], "test": [1, 0]})
    assert answers({"name": "paws", "dataset": hub}) == ["yes", "no"]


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
    ],
)
def test_the_makers_files(shared, name, files, label, count, total):
    found = answers({"name": name, "files": {"test": str(shared / "data" / files)}})
    assert (found.count(label), len(found)) == (count, total)

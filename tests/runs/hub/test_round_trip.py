"""Push, then load, then score, with the real clients."""

import json
import re
from importlib.metadata import version
from unittest import mock

import datasets
import pytest
import torch
import transformers
from huggingface_hub import ModelCard

from srllm.models.config import LocalSpec
from srllm.models.loading import open_local
from srllm.runs.hub.cards import Card
from srllm.runs.recipe import load_recipe
from tests.support.amr_corpus import write_amr_recipe
from tests.support.cards import ROOT
from tests.support.hub import metadata
from tests.support.recipes import record, reviews, rows_of, write_recipe
from tests.support.tiny import save_tiny_t5


def pushed(cli, *arguments):
    outcome = cli("push", *arguments)
    assert outcome.status == 0, outcome.err
    return outcome


def logits(name, **inputs):
    network = open_local(LocalSpec(model_name_or_path=str(name))).network
    return network(input_ids=torch.tensor([[5, 9, 40, 17]]), **inputs).logits


def example_of(card):
    """The names that the card's Python example defines."""
    names = {}
    code = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]
    # These runs' structures came with their rows, and the default parser is too large for a test.
    with mock.patch("srllm.parse", lambda *_: "Hunts(owl)"):
        exec(code.replace("max_new_tokens=256", "max_new_tokens=2"), names)
    return names


def likelihoods(run, model):
    (file,) = (run / "predictions").glob(f"{model}*.fol.*")
    return [list(json.loads(line)["likelihoods"].values()) for line in file.read_text().splitlines()]


def test_a_dataset_loads_by_its_card_s_example(cli, hub, run):
    outcome = pushed(cli, run, "--dataset", "ada/rows")
    repo = hub.repos["dataset", "ada/rows"]
    assert outcome.out == f"Pushed ada/rows@{repo.head} (private), at {hub.url}/datasets/ada/rows\n"
    assert repo.private and len(repo.commits) == 2
    assert metadata(repo.text())["license"] == "cc-by-4.0"
    loaded = example_of(repo.text())["rows"]
    assert {split: rows.to_list() for split, rows in loaded.items()} == {
        split: rows_of(run, split) for split in ("train", "validation", "test")
    }


def test_a_pushed_adapter_gives_the_run_s_own_predictions(cli, hub, run):
    pushed(cli, run, "--model", "lab/tuned")
    name = f"lab/tuned@{hub.repos['model', 'lab/tuned'].head}"
    # The base moves on, and the adapter must stay with the commit that it was trained on.
    hub.repos["model", "lab/tiny"].tags["v1"] = hub.repos["model", "lab/tiny"].commit({"model.safetensors": b"other"})
    before = likelihoods(run, "tuned"), likelihoods(run, "untuned")
    outcome = cli("eval", run / "recipe.yaml", f"output_dir={run}", "--model", name)
    assert outcome.status == 0, outcome.err
    assert likelihoods(run, "lab_tuned") == before[0] != before[1]


def test_the_card_says_what_ran(cli, hub, run):
    pushed(cli, run, "--model", "ada/tuned", "--dataset", "ada/rows")
    text = hub.repos["model", "ada/tuned"].text()
    card = ModelCard(text).data
    assert (card.base_model, card.library_name, card.datasets) == ("lab/tiny", "peft", ["ada/rows"])
    scores = [score for score in record(run / "results.json")["scores"] if score["model"] == "tuned"]
    assert {result.metric_name: result.metric_value for result in card.eval_results} == {
        f"reviews ({score['condition']}, likelihood): {name}": round(metric["score"], 4)
        for score in scores
        for name, metric in score["metrics"].items()
    }
    for fact in (f"trl {version('trl')}", "CC BY 4.0", "| train | reviews | fol | 4 |", "2 steps on 8 rows"):
        assert fact in text
    assert f"lab/tiny@{hub.repos['model', 'lab/tiny'].head}" in text
    assert rows_of(run, "test")[-1]["prompt"][0]["content"] in text
    assert "More Information Needed" not in text
    (run / "shown.yaml").write_text(re.search(r"```yaml\n(.*?)```", text, re.DOTALL)[1])
    assert load_recipe(str(run / "shown.yaml")).train == load_recipe(str(run / "recipe.yaml")).train
    assert not any(result.dataset_config for result in card.eval_results)
    compared = [one for one in record(run / "results.json")["comparisons"] if one["model"] == "tuned"]
    verdicts = re.findall(r"^\| reviews .* \| ([-+][\d.]+) \| .* \| ([a-z ]+) \|$", text, re.MULTILINE)
    assert compared and verdicts == [(f"{one['difference']:+.4f}", "no detectable difference") for one in compared]


def test_merged_weights_replace_the_adapter_in_one_commit(cli, hub, run):
    pushed(cli, run, "--model", "ada/tuned")
    repo = hub.repos["model", "ada/tuned"]
    as_adapter = logits("ada/tuned")
    licensed = repo.text().replace("---\n", "---\nlicense: mit\n", 1)
    theirs = repo.commit({"notes.txt": b"mine", "README.md": licensed.encode()})
    outcome = pushed(cli, run, "--model", "ada/tuned", "--merged")
    assert "Removed adapter_config.json, adapter_model.safetensors." in outcome.out
    assert list(repo.commits)[-2] == theirs
    assert repo.files["notes.txt"] == b"mine"
    assert {key: metadata(repo.text())[key] for key in ("license", "library_name")} == {
        "license": "mit",
        "library_name": "transformers",
    }
    assert not torch.allclose(as_adapter, logits("lab/tiny"), atol=1e-2)
    torch.testing.assert_close(logits("ada/tuned"), as_adapter)
    names = example_of(repo.text())
    assert names["tokenizer"].convert_tokens_to_ids("<|end|>") in names["model"].generation_config.eos_token_id
    torch.testing.assert_close(logits(f"ada/tuned@{theirs}"), as_adapter)


@pytest.mark.slow
def test_an_encoder_decoder_s_adapter_is_merged_too(cli, hub, tmp_path):
    model = {"model_name_or_path": save_tiny_t5(tmp_path / "t5"), "use_peft": True, "lora_target_modules": ["q", "v"]}
    recipe = write_amr_recipe(tmp_path, model=model, train={"max_steps": 2, "learning_rate": 0.05})
    assert cli("train", recipe).status == 0
    assert "has not been scored" in pushed(cli, tmp_path / "run", "--model", "ada/parser", "--merged").err
    start = {"decoder_input_ids": torch.tensor([[0, 7]])}
    assert not torch.allclose(logits("ada/parser", **start), logits(tmp_path / "t5", **start), atol=1e-2)
    torch.testing.assert_close(logits("ada/parser", **start), logits(tmp_path / "run/model", **start))
    text = hub.repos["model", "ada/parser"].text()
    assert "srllm parse FILE --structure amr --model ada/parser" in text
    assert "Graphs have no variables" in text
    assert not {"base_model", "model-index"} & metadata(text).keys()
    assert isinstance(example_of(text)["answer"]("Parse.", "Cats fly.", 2), str)


def test_a_second_push_of_the_same_run_commits_nothing(cli, hub, run):
    arguments = (run, "--model", "ada/tuned", "--dataset", "ada/rows", "--metric", "smatch", "ada/smatch")
    pushed(cli, *arguments)
    assert pushed(cli, *arguments).out.count("Up to date") == 3
    assert hub.calls.count("commit") == 3


@pytest.mark.slow
def test_the_guide_s_hub_section_pushes_at_the_end_of_a_run(cli, hub, tmp_path, tiny):
    section = re.search(r"```yaml\n(hub:.*?)```", (ROOT / "docs/guides/hub.md").read_text("utf-8"), re.DOTALL)[1]
    recipe = write_recipe(tmp_path, tiny(), reviews(10), reviews(2, start=1000), eval={"baseline": False})
    with (tmp_path / "recipe.yaml").open("a") as stream:
        stream.write(section.replace("your-name/", "ada/"))
    outcome = cli("run", recipe)
    assert outcome.status == 0, outcome.err
    assert "accuracy" in outcome.out and outcome.err.count("Pushed ada/") == 2
    repo = hub.repos["model", "ada/reviews-model"]
    assert "A full fine-tune of a local model" in repo.text() and "hub:" not in repo.text()
    assert str(tiny()).encode() not in b"".join(repo.files.values())
    network = transformers.AutoModelForCausalLM.from_pretrained("ada/reviews-model")
    torch.testing.assert_close(network(torch.tensor([[5, 9, 40, 17]])).logits, logits(tmp_path / "run/model"))
    assert pushed(cli, tmp_path / "run").out.count("Up to date") == 2


@pytest.mark.slow
def test_the_guide_s_commands_run(cli, hub, run):
    lines = re.search(r"```sh\nhf auth login\n(.*?)```", (ROOT / "docs/guides/hub.md").read_text("utf-8"), re.DOTALL)[1]
    lines = lines.replace("runs/quickstart", str(run)).replace("quickstart", f"{run}/recipe.yaml output_dir={run}")
    for line in lines.replace("your-name/", "ada/").splitlines():
        outcome = cli(*line.split()[1:])
        assert outcome.status == 0, outcome.err
    assert {name for _, name in hub.repos} == {"lab/tiny", "ada/rows", "ada/tuned", "ada/smatch"}
    assert "ada/tuned@main" in {score["model"] for score in record(run / "results.json")["scores"]}


@pytest.mark.slow
def test_a_model_that_was_only_pretrained_says_so(cli, hub, tmp_path, tiny):
    recipe = write_recipe(tmp_path, tiny(), reviews(6), train=None, pretrain={"max_steps": 1})
    assert cli("train", recipe).status == 0
    pushed(cli, tmp_path / "run", "--model", "ada/pretrained")
    assert "never taught to answer" in hub.repos["model", "ada/pretrained"].text()


def test_a_task_reads_a_hub_dataset_at_its_revision(cli, hub, tmp_path):
    def table(word):
        lines = [f"{word} {number},{'up' if number % 2 else 'down'}" for number in range(6)]
        return "\n".join(["text,label", *lines]).encode()

    repo = hub.add("dataset", "lab/reviews", {"README.md": b"Reviews", "train.csv": table("early")})
    repo.tags["v1"] = repo.head
    repo.commit({"train.csv": table("late")})
    settings = ["data.structure=null", "data.tasks.0.files=null", "data.tasks.0.dataset=lab/reviews@v1"]
    outcome = cli("build", write_recipe(tmp_path), *settings)
    assert outcome.status == 0, outcome.err
    assert all("early" in row["prompt"][-1]["content"] for row in rows_of(tmp_path / "run", "train"))
    assert datasets.load_dataset("lab/reviews")["train"][0]["text"] == "late 0"


class TestUpdatingACard:
    def score(self, cli, run, model, *settings):
        elsewhere = f"output_dir={run.parent / 'again'}"
        return cli("eval", run / "recipe.yaml", elsewhere, *settings, "--model", model, "--update-card")

    def test_new_scores_join_the_old_and_the_rest_stays(self, cli, hub, run):
        pushed(cli, run, "--model", "ada/tuned")
        repo = hub.repos["model", "ada/tuned"]
        repo.commit({"README.md": f"{repo.text()}\nThanks to the owls.\n".encode()})
        before, files = repo.text(), repo.files
        outcome = self.score(cli, run, "ada/tuned", "data.tasks.0.max_rows={test: 2}", "eval.conditions=[fol]")
        assert outcome.status == 0, outcome.err
        results = [metadata(text)["model-index"][0]["results"] for text in (before, repo.text())]
        assert results[1][:-1] == results[0]
        assert results[1][-1]["metrics"][0]["args"]["rows"] == 2
        assert "| reviews (fol, likelihood) | 2 |" in repo.text()
        assert repo.text().split("end of scores")[1] == before.split("end of scores")[1]
        assert repo.files | {"README.md": b""} == files | {"README.md": b""}

    def test_scores_are_found_again_in_the_first_release_s_form_and_after_the_client_joins_them(self, cli, hub, run):
        pushed(cli, run, "--model", "ada/tuned")
        repo = hub.repos["model", "ada/tuned"]
        joined, earlier = str(ModelCard(repo.text())), Card.read(repo.text())
        rows = sorted(line.split(" | ")[:5] for line in repo.text().splitlines() if " | 4 | none | " in line)
        for result in earlier.metadata["model-index"][0]["results"]:
            for metric in result["metrics"]:
                about = {key: metric["args"].pop(key) for key in ("srllm", "trial", "rows", "faults")}
                name = metric.pop("name").rpartition(": ")[0]
                result["dataset"] |= {"name": name, "config": about.pop("trial"), "args": about}
        for card in (joined, str(earlier)):
            repo.commit({"README.md": card.encode()})
            assert self.score(cli, run, "ada/tuned", "eval.conditions=[fol]").status == 0
            found = sorted(line.split(" | ")[:5] for line in repo.text().splitlines() if " | 4 | none | " in line)
            assert rows and found == rows
            assert not any(result.dataset_config for result in ModelCard(repo.text()).data.eval_results)

    def test_another_s_card_gets_a_table_and_the_same_trial_stands_once(self, cli, hub, run):
        theirs = {"task": {"type": "x"}, "dataset": {"name": "X", "type": "x"}, "metrics": [{"type": "f1", "value": 9}]}
        card = f"---\r\nlicense: mit\r\nmodel-index: {json.dumps([{'name': 'Tiny', 'results': [theirs]}])}\r\n---\r\nHi"
        repo = hub.repos["model", "lab/tiny"]
        repo.commit({"README.md": card.encode()})
        for _ in range(2):
            assert self.score(cli, run, "lab/tiny@v1", "eval.conditions=[none]").status == 0
        (entry,) = metadata(repo.text())["model-index"]
        assert entry["name"] == "Tiny" and entry["results"][0] == theirs and len(entry["results"]) == 2
        assert "---\nHi\n" in repo.text() and repo.text().count("## Scores") == 1

    @pytest.mark.parametrize(
        ("model", "message"),
        [
            ("lab/tiny@v1", "has other files than the revision"),
            ("lab/tiny@v9", "no such branch, tag or commit"),
            ("lab/absent", "has no model lab/absent"),
            ("./model", "writes to a model on the Hub"),
        ],
    )
    def test_what_could_not_be_written_is_not_scored(self, cli, hub, run, model, message):
        hub.repos["model", "lab/tiny"].commit({"model.safetensors": b"newer"})
        outcome = self.score(cli, run, model)
        assert outcome.status == 2 and message in outcome.err
        assert not (run.parent / "again").exists()


def test_another_model_s_scores_are_not_given_as_the_base_s(cli, hub, run, tiny):
    arguments = ("push", run, "--model", "ada/tuned")
    assert cli(*arguments).status == 0 and "| Base model |" in hub.repos["model", "ada/tuned"].text()
    other = f"model.model_name_or_path={tiny('qwen2')}"
    assert cli("eval", run / "recipe.yaml", f"output_dir={run}", other, "model.model_revision=null").status == 0
    assert cli(*arguments).status == 0
    card = hub.repos["model", "ada/tuned"].text()
    assert "| accuracy |" in card and "Base model" not in card and "untuned" not in card


def test_a_push_sends_only_the_columns_that_the_recipe_uses(cli, hub, tmp_path):
    rows = [
        {
            "id": f"patient-{at}",
            "text": f"t{at}",
            "note": f"n{at}",
            "email": "a@b.c",
            "label": at % 2,
            "labelled_by": by,
        }
        for at, by in enumerate(["Ada", "model:m"])
    ]
    (table := tmp_path / "rows.json").write_text(json.dumps(rows))
    tasks = [
        {"name": name, "instruction": "Sort.", "inputs": [name], "files": {"test": str(table)}}
        for name in ("text", "note")
    ]
    recipe = {"output_dir": str(run := tmp_path / "own"), "data": {"builder": "gen_sr", "tasks": tasks}}
    (path := tmp_path / "own.yaml").write_text(json.dumps(recipe))
    assert cli("build", path).status == 0
    assert "does not use: email." in pushed(cli, run, "--dataset", "ada/rows").err
    repo = hub.repos["dataset", "ada/rows"]
    sent = example_of(repo.text())["rows"]["test"]
    assert [(row["id"], row["text"], row["note"], row["labelled_by"]) for row in sent] == [
        ("test-1", "t0", None, None),
        ("test-2", "t1", None, "model:m"),
        ("test-1", None, "n0", None),
        ("test-2", None, "n1", "model:m"),
    ]
    assert not [name for name, content in repo.files.items() if re.search(b"email|patient", content)]
    assert (rows_of(run, "test")[0]["id"], rows_of(run, "test")[0]["email"]) == ("patient-0", "a@b.c")

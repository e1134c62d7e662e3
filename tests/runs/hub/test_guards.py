"""What must not reach the Hub: restricted rows, paths, secrets, and users' text as markup."""

import json
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from srllm.core.config import dump_yaml, load_yaml
from srllm.data.dataset import BuiltDataset
from srllm.runs.hub.checks import hub_licences, impersonal, restrictions
from srllm.tasks.config import builtin_tasks
from tests.support import amr_corpus, camr_corpus
from tests.support.hub import TOKEN, metadata
from tests.support.recipes import record, reviews, write_csv, write_recipe
from tests.support.stand_in import stand_in


def reasons(builder="gen_sr", name="mine", data=None, **task):
    return restrictions(BuiltDataset(Path(), {"builder": builder, "tasks": {name: task}, "splits": {}}), data or {})


def edit(path, change):
    values = load_yaml(path.read_text()) if path.suffix == ".yaml" else record(path)
    change(values)
    path.write_text(dump_yaml(values) if path.suffix == ".yaml" else json.dumps(values))


@pytest.mark.parametrize(
    "task",
    [
        {"license": "LDC User Agreement"},
        {"credit": "AMR 3.0 (LDC2020T02)", "license": "MIT"},
        {"credit": "From the Penn Treebank"},
        {"license": "CC BY-NC-ND 4.0"},
        {"license": "MIT; not to be published"},
        {"license": "No redistribution"},
        {"license": "Proprietary"},
        {"license": "Do not share"},
        {"license": "Cannot be redistributed"},
        {"license": "Redistribution is prohibited"},
        {"license": "Publishing not permitted"},
        {"license": "Under NDA"},
        {"license": "禁止转载"},
        {"source": "lab/reviews", "license": "MIT (research use only)"},
        {"name": "tacred"},
        {"source": "lab/ontonotes5", "license": "MIT"},
        {"builder": "simplify", "name": "newsela"},
        {"data": {"files": ["/corpora/OntoNotes5/train.csv"]}},
        {"data": {"files": {"test": "/corpora/amr_3.0/dev.csv"}}},
        {"source": "lab/reviews"},
        {"builder": "camr"},
        {"builder": "coref", "license": "other"},
        {"builder": "simplify", "name": "bisect", "license": "none of its own; its text comes from OPUS"},
        {"data": {"files": ["/corpora/LDC2020T02/train.csv"]}},
    ],
)
def test_a_restricted_source(task):
    assert len(reasons(**task)) == 1


@pytest.mark.parametrize(
    "task",
    [
        {},
        {"credit": "Goldcrest Labs, with the WorldCat team", "license": "ours, and free to use"},
        {"builder": "amr", "license": "CC BY-SA 4.0"},
        {"license": "Attribution Non-Commercial Share-Alike"},
        {"license": "No rights reserved: public domain"},
        {"data": {"parser": "/models/AMRBART-AMR3.0", "instruction": "Use the Penn Treebank's tags."}},
        {"builder": "camr", "license": "Apache License, Version 2.0"},
        {"source": "lab/reviews", "license": "cc-by-nc-4.0"},
    ],
)
def test_a_source_that_is_open_or_the_user_s_own(task):
    assert reasons(**task) == []


def test_only_the_built_in_tasks_with_a_known_open_licence_may_go():
    tasks = {name: load_yaml(path.read_text("utf-8")) for name, path in builtin_tasks().items()}
    stated = {name: {key: task.get(key) for key in ("credit", "license")} for name, task in tasks.items()}
    assert {name for name in tasks if not reasons(name=name, **stated[name])} == {"paws", "snli", "spider"}


def test_licences_get_the_hub_s_ids():
    stated = ["CC BY-SA 4.0", "cc-by-sa-4.0", "Apache 2.0", "MIT; but ask first", None]
    assert hub_licences({"license": text} for text in stated) == ["cc-by-sa-4.0", "apache-2.0", "other", "unknown"]


def test_ldc_ids_outweigh_a_stated_licence(cli, hub, tmp_path):
    recipe = amr_corpus.write_amr_recipe(tmp_path, {"license": "MIT"})
    arguments = ("push", tmp_path / "run", "--dataset", "ada/graphs")
    assert cli("build", recipe).status == cli(*arguments, "--dry-run").status == 0
    corpus = tmp_path / "corpus.amr"
    corpus.write_text("# ::id bolt12_00000_0000.1\n" + corpus.read_text())
    assert cli("build", recipe).status == 0
    outcome = cli(*arguments)
    assert outcome.status == 2 and "bolt12_00000_0000.1 is named like those of the LDC" in outcome.err
    assert not hub.calls
    assert "warning: ada/graphs gets rows whose source may forbid it" in cli(*arguments, "--allow-restricted").err
    assert "data/train.parquet" in hub.repos["dataset", "ada/graphs"].files


def test_rows_that_eval_built_are_judged_by_their_own_recipe(cli, hub, tmp_path):
    recipe, licensed = write_recipe(tmp_path), write_csv(tmp_path / "LDC2020T02.csv", reviews(2, start=2000))
    assert cli("build", recipe).status == 0
    with stand_in(lambda call: "up") as server:
        assert cli("eval", recipe, f"model={dump_yaml(server.spec)}", f"data.tasks.0.files.test={licensed}").status == 0
    outcome = cli("push", tmp_path / "run", "--dataset", "ada/rows")
    assert outcome.status == 2 and "LDC2020T02" in outcome.err and not hub.calls


def test_a_restricted_corpus_s_lexicon_stays_here(cli, hub, tmp_path, tiny):
    model = {"model_name_or_path": tiny(), "use_peft": True}
    assert cli("train", camr_corpus.write_camr_recipe(tmp_path, model=model), "train.max_steps=1").status == 0
    arguments = ("push", tmp_path / "run", "--model", "ada/parser", "--base-model", "lab/tiny@v1")
    assert "--base-model" in cli(*arguments[:-2]).err
    assert cli(*arguments, "--allow-restricted").status == 0
    repo = hub.repos["model", "ada/parser"]
    assert "lexicon.json" in repo.files
    assert "not pushing lexicon.json" in cli(*arguments).err
    assert "lexicon.json" not in repo.files and "lexicon.json, which the run was scored with" in repo.text()
    adapter = json.loads(repo.text("adapter_config.json"))
    assert (adapter["base_model_name_or_path"], adapter["revision"]) == ("lab/tiny", "v1")
    assert str(tmp_path.parent).encode() not in b"".join(repo.files.values())


def test_no_path_server_or_secret_is_pushed(cli, hub, run, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "made-up-server-key")
    parser = {"model": {"server": "http://gpu7.lab.invalid/v1", "name": "/models/big", "api_key_env": "LAB_KEY"}}
    secret = {"model_init_kwargs": {"token": "made-up-old-token", "cache_dir": "/scratch/ada/cache"}}
    edit(run / "recipe.yaml", lambda recipe: recipe["data"].update(parser=parser))
    edit(run / "model/srllm.json", lambda trained: trained["settings"]["train"].update(secret))
    edit(run / "model/tokenizer_config.json", lambda config: config.update(vocab_file="/scratch/ada/v", x_token="/x/y"))
    (run / "model/.env").write_text("KEY=made-up-server-key")
    assert (run / "model/training_args.bin").is_file()
    outcome = cli("push", run, "--model", "ada/tuned", "--dataset", "ada/rows")
    assert outcome.status == 0 and "no part of a model: .env" in outcome.err
    model, rows = hub.repos["model", "ada/tuned"], hub.repos["dataset", "ada/rows"]
    everything = b"".join([*model.files.values(), *rows.files.values()])
    for private in (str(tmp_path.parent), "/scratch", "/models", "gpu7", "made-up"):
        assert private.encode() not in everything
    assert "training_args.bin" not in model.files
    assert "- train.csv" in rows.text() and '"/x/y"' in model.text("tokenizer_config.json")


def test_a_labeller_s_folder_is_cut_from_the_dataset_s_card(cli, hub, tmp_path):
    rows = [row | {"labelled_by": "model:/scratch/_ada/big"} for row in reviews(10)]
    assert cli("build", write_recipe(tmp_path, train_rows=rows)).status == 0
    assert cli("push", tmp_path / "run", "--dataset", "ada/rows").status == 0
    repo = hub.repos["dataset", "ada/rows"]
    assert "model-labelled, by big" in repo.text() and b"scratch" not in b"".join(repo.files.values())


def test_an_encoder_s_folder_is_cut_from_the_signature(cli, hub, tmp_path):
    def judged_locally(manifest):
        manifest["tasks"]["reviews"]["bertscore"] = {"model_type": "/scratch/ada/encoder"}
        manifest["report"]["reviews"]["signature"] = "evened:2|model:/scratch/ada/encoder|layer:2"

    assert cli("build", write_recipe(tmp_path)).status == 0
    edit(tmp_path / "run/dataset/srllm.json", judged_locally)
    assert cli("push", tmp_path / "run", "--dataset", "ada/rows").status == 0
    pushed = hub.repos["dataset", "ada/rows"].text("srllm.json")
    assert "|model:encoder|" in pushed and "scratch" not in pushed


@pytest.mark.parametrize(
    ("wording", "message"),
    [(TOKEN, "your Hub token"), ("hf_" + "x" * 34, "looks like a Hub token"), (f"see {Path.home()}/notes", "the path")],
)
def test_a_secret_in_the_user_s_own_words_stops_the_push(cli, hub, tmp_path, wording, message):
    assert cli("build", write_recipe(tmp_path), f"data.tasks.0.credit={wording}").status == 0
    outcome = cli("push", tmp_path / "run", "--dataset", "ada/rows")
    assert outcome.status == 2 and message in outcome.err and wording not in outcome.err
    assert not hub.calls


def test_wording_that_looks_like_a_path_or_a_secret_is_kept():
    task = {"instruction": "/think Which?", "labels": {"password": "/help"}, "max_new_tokens": 5, "eos_token": "</s>"}
    assert impersonal(task | {"files": ["C:\\data\\a.csv", "~/b.csv"]}) == task | {"files": ["a.csv", "b.csv"]}


def test_a_user_s_text_stays_text_in_both_cards(cli, hub, tmp_path, tiny):
    text = (
        "a | b\n---\nlicense: x\n\n# Big <script>1</script> ![i](x.png) **b** `c` {{ 1 }}\n```\n<!-- srllm: scores -->"
    )
    recipe = write_recipe(tmp_path, tiny(), reviews(10), reviews(2, start=1000), eval={"baseline": False})
    changes = {"name": "评论", "instruction": text, "credit": text, "license": text}
    edit(Path(recipe), lambda values: values["data"]["tasks"][0].update(changes))
    assert cli("run", recipe, "train.max_steps=1").status == 0
    outcome = cli("push", tmp_path / "run", "--model", "ada/tuned", "--dataset", "ada/rows")
    assert outcome.status == 0, outcome.err
    for repo in hub.repos.values():
        page = MarkdownIt("commonmark").enable("table").render(repo.text().split("\n---\n", 1)[1])
        assert not re.search("<(script|img|strong)|<h1>Big|<code>c<", page)
        assert "a | b --- license: x # Big &lt;script&gt;1&lt;/script&gt; ![i](x.png) **b** `c` {{ 1 }}" in page
        assert metadata(repo.text()).get("license") in (None, "other")
        assert "<h2>Recipe</h2>" in page
    assert hub.repos["model", "ada/tuned"].text().count(text) == 2, "a prompt for each condition, whole"
    assert "<h2>Scores</h2>" in page

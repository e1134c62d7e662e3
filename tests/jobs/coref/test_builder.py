import json

import pytest

from srllm.core.config import dump_yaml
from srllm.jobs.coref.windows import open_token_counter
from srllm.structures.coref.chains import write_submission
from srllm.structures.coref.documents import write_sentences
from tests.support.coref import STORY, STORY_CHAINS, UMR, noun, parade, save
from tests.support.recipes import record, rows_of
from tests.support.stand_in import Response, in_turn, stand_in

OTHER_UMR = UMR.replace("阿花", "阿黄")


@pytest.fixture
def recipe(tmp_path, tiny):
    """Six documents of eight sentences, of which the last two open alike."""
    documents = [parade(8, {noun(100 + min(at, 4)): [1, 2, 8]}, f"p{at}") for at in range(6)]
    text = "".join(f"# ::doc {one.id}\n{write_sentences(one.sentences)}\n" for one in documents)
    data = {
        "builder": "coref",
        "files": save(tmp_path, "documents.txt", text),
        "chains": save(tmp_path, "chains.txt", "".join(write_submission(one.id, one.chains) for one in documents)),
        "tokenizer": tiny("qwen2"),
        "instruction": "Link.",
        "window": 440,
        "answer_tokens": 100,
        "test_fraction": 0.2,
    }
    return save(tmp_path, "recipe.yaml", dump_yaml({"output_dir": str(tmp_path / "run"), "data": data}))


def documents_of(run, split):
    return {row["id"].partition(":")[0] for row in rows_of(run, split)}


def test_documents_are_split_whole_and_training_rows_fit_with_their_answers(cli, recipe, tmp_path, tiny):
    assert cli("build", recipe).status == 0
    run, counter = tmp_path / "run", open_token_counter(tiny("qwen2"))
    splits = [documents_of(run, split) for split in ("train", "validation", "test")]
    assert sorted(name for split in splits for name in split) == [f"p{at}" for at in range(6)]
    assert any({"p4", "p5"} <= split for split in splits)
    rows = rows_of(run, "train")
    prompts = counter.prompt_ids([row["prompt"] for row in rows])
    answers = counter.answer_ids([row["completion"][0]["content"] for row in rows])
    assert len(rows) > len(splits[0]) and max(map(len, map(list.__add__, prompts, answers))) < 440
    assert "Earlier nodes:\ns1 :arg0(x1" in rows[-1]["prompt"][-1]["content"]
    assert all(row["prompt"][-1]["content"].count("CAMR#") == 8 for row in rows_of(run, "test"))
    assert "window of at most 440 tokens" in (run / "dataset/README.md").read_text(encoding="utf-8")


def test_the_paper_s_mode_has_a_row_a_document_or_refuses_it(cli, recipe, tmp_path):
    refused = cli("build", recipe, "data.whole_documents=true")
    assert refused.status == 2 and "the document p" in refused.err
    assert cli("build", recipe, "data.whole_documents=true", "data.window=800").status == 0
    assert len(rows_of(tmp_path / "run", "train")) == len(documents_of(tmp_path / "run", "train"))


def test_what_is_left_out_is_counted_on_the_card(cli, recipe, tmp_path):
    broken = STORY.replace("(x4 / 鱼)))", "(x4 / 鱼))")
    files = [f"data.files={save(tmp_path, 'story', broken)}", f"data.chains={save(tmp_path, 'gold', STORY_CHAINS)}"]
    settings = [*files, "data.test_fraction=0", "data.validation_fraction=0"]
    assert "story:8" in cli("build", recipe, *settings).err
    outcome = cli("build", recipe, *settings, "data.broken=skip")
    assert "2 train mention(s), such as s2 x1 of p0007, name no node" in outcome.err
    report = record(tmp_path / "run/dataset/srllm.json")["report"]["coref"]
    assert report["left_out"] == {"train": {"broken": 1, "ungrounded": 2}}
    assert "name no node, in train: 2" in (tmp_path / "run/dataset/README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.tokenizer=null", "data.tokenizer (set on the command line): is missing"),
        ("data.chains=null", "has graphs and no chains"),
        ("data.chains={other}", "has chains for p0007, which is no train document"),
        ("data.answer_tokens=440", "leaves nothing of the window"),
        ("data.window=150", "sentence 1 of p"),
    ],
)
def test_bad_settings_are_named(cli, recipe, tmp_path, override, message):
    outcome = cli("build", recipe, override.format(other=save(tmp_path, "other", STORY_CHAINS)))
    assert outcome.status == 2 and message in outcome.err


def test_the_rules_are_scored_without_a_model_and_beside_one(cli, tmp_path):
    data = {"builder": "coref", "files": {"test": save(tmp_path, "cat.umr", UMR)}}
    recipe = save(tmp_path, "recipe.yaml", dump_yaml({"output_dir": str(tmp_path / "run"), "data": data}))

    def scores(*overrides):
        assert cli("run", recipe, *overrides).status == 0
        return {one["condition"]: one for one in record(tmp_path / "run/results.json")["scores"]}

    assert list(scores()) == ["rules"]
    with stand_in(lambda call: "entity_1 :root(s1 (a / animal)) :same(s2 (t / thing)) :same(s9 (t / thing))") as server:
        free = scores(f"model={json.dumps(server.spec)}")["free"]
    assert list(free["metrics"]) == ["conll_f1", "unlabelled_f1"]
    assert (free["metrics"]["unlabelled_f1"]["score"], free["faults"]) == (pytest.approx(4 / 7), {"ungrounded": 1})


def test_scores_say_which_version_of_the_rules_made_them(cli, tmp_path):
    data = {"builder": "coref", "files": {"test": save(tmp_path, "cat.umr", UMR)}}
    recipe, old, new = save(tmp_path, "recipe.yaml", dump_yaml({"data": data})), tmp_path / "old", tmp_path / "new"
    cli("build", recipe, f"output_dir={old}")
    manifest = record(old / "dataset/srllm.json")
    del manifest["tasks"]["coref"]["versions"]
    (old / "dataset/srllm.json").write_text(json.dumps(manifest))
    assert "version 1 of the rules" in cli("run", recipe, f"output_dir={old}").err
    cli("run", recipe, f"output_dir={new}")
    scores = [record(run / "results.json")["scores"][0] for run in (old, new)]
    assert [one.get("version") for one in scores] == [None, 2]
    assert 0 == scores[0]["metrics"]["conll_f1"]["score"] < scores[1]["metrics"]["conll_f1"]["score"]
    comparison = json.loads(cli("compare", old, new, "--format", "json").out)
    assert [system["settings"]["version"] for system in comparison["systems"]] == ["default", "2"]


def test_a_window_that_failed_is_asked_again_by_the_next_run(cli, tmp_path):
    data = {"builder": "coref", "files": {"test": [save(tmp_path, "a.umr", UMR), save(tmp_path, "b.umr", OTHER_UMR)]}}
    with stand_in(in_turn("none", Response("{}", 400), "none")) as server:
        settings = {"output_dir": str(tmp_path / "run"), "data": data, "model": server.spec}
        recipe, failures = save(tmp_path, "recipe.yaml", dump_yaml(settings)), []
        for _ in range(2):
            status = cli("run", recipe).status
            failures.append((status, len(record(tmp_path / "run/results.json").get("withheld", []))))
    assert (failures, sum("CAMR#" in call.text for call in server.calls)) == ([(2, 1), (0, 0)], 3)


def test_a_umr_test_has_no_labelled_score_whatever_the_training_labels(cli, recipe, tmp_path):
    assert cli("build", recipe).status == 0
    assert record(tmp_path / "run/dataset/srllm.json")["tasks"]["coref"]["labelled"]
    files = {"train": str(tmp_path / "documents.txt"), "test": save(tmp_path, "cat.umr", UMR)}
    changes = [f"data.files={json.dumps(files)}", "data.test_fraction=0", f"output_dir={tmp_path / 'mixed'}"]
    assert cli("build", recipe, *changes).status == 0
    assert not record(tmp_path / "mixed/dataset/srllm.json")["tasks"]["coref"]["labelled"]


def test_a_checkpoint_is_prompted_as_it_was_trained(cli, recipe, tmp_path, tiny):
    # The test documents are longer than this model's context.
    model = tiny("qwen2", max_position_embeddings=448)
    evaluation = "eval={baseline: false, conditions: [grammar], decoding: {max_new_tokens: 6}}"
    trained = cli("run", recipe, f"model={model}", "train={max_steps: 1}", evaluation)
    assert trained.status == 0 and "prompted as it was trained" not in trained.err
    (file,) = (tmp_path / "run/predictions").glob("tuned*.jsonl")
    scored = json.loads(file.read_text(encoding="utf-8").split("\n")[0])
    flags = ("--structure", "coref", "--model", tmp_path / "run/model", "--max-new-tokens", 6, "--json")
    parsed = json.loads(cli("parse", save(tmp_path, "one.txt", scored["input"]), *flags).out)
    assert (parsed["windows"], parsed["prompt_tokens"]) == (scored["windows"], scored["prompt_tokens"])
    assert len(parsed["windows"]) > 1 and all(one["output"][0] in "en" for one in parsed["windows"])
    changes = [f"model={tmp_path / 'run/model'}", f"output_dir={tmp_path / 'again'}", "data.carry=0"]
    again = cli("run", recipe, *changes, "eval={conditions: [grammar], decoding: {max_new_tokens: 6}}")
    assert "prompted as it was trained, whatever data.carry says" in again.err

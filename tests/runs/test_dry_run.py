import re

import pytest

from srllm.models import checkpoint
from srllm.models.memory import Hardware
from srllm.runs.needs import Lengths, needs_of
from srllm.runs.recipe import load_recipe
from tests.support.camr_corpus import write_camr_recipe
from tests.support.cards import ROOT
from tests.support.recipes import contents, record, reviews, write_recipe
from tests.support.stand_in import stand_in
from tests.support.tiny import save_tiny_t5


def dry_run(cli, *arguments, status=0):
    """The outcome, and each printed line as its cells."""
    outcome = cli("run", *arguments, "--dry-run")
    assert outcome.status == status, outcome.err
    return outcome, [re.split(r"\s{2,}", line) for line in outcome.out.splitlines()]


def test_a_dry_run_foretells_the_run_and_then_finds_it_up_to_date(cli, tiny, tmp_path, monkeypatch):
    rows = reviews(41)
    rows[3]["text"] = "long " * 60
    train = {"num_train_epochs": 1.5, "per_device_train_batch_size": 4, "gradient_accumulation_steps": 3}
    recipe = write_recipe(
        tmp_path,
        tiny(),
        rows,
        train=train | {"max_length": 300, "save_only_model": False},
        pretrain={"num_train_epochs": 1},
        overlong="skip",
    )
    with monkeypatch.context() as patch:
        patch.setattr("transformers.PreTrainedModel.from_pretrained", None)
        patch.setattr(checkpoint, "require_weights", None)
        told, lines = dry_run(cli, recipe)
    assert not (tmp_path / "run").exists()
    assert lines[2:5] == [["build", "to do"], ["train", "to do"], ["eval", "to do: 4 of 4 scores"]]

    assert cli("run", recipe).status == 0
    done = record(tmp_path / "run" / "model" / "srllm.json")["training"]
    assert f"\ntrain: {done['steps']} steps of 12 rows. A row may have 300 tokens (train.max_length)." in told.out
    assert f"\npretrain: {done['pretraining']['steps']} steps of 8 rows." in told.out
    for split in ("train", "validation"):
        groups = [[int(cell) for cell in line[3:]] for line in lines if line[:2] == [split, "reviews"]]
        assert sum(rows - overlong for rows, _, _, overlong, _ in groups) == done["rows"][split]
    assert sum(done["overlong"].values()) == 1

    before = contents(tmp_path / "run")
    assert [state for _, state in dry_run(cli, recipe)[1][2:5]] == ["up to date"] * 3
    changed = dry_run(cli, recipe, "train.learning_rate=0.1")[1]
    assert [state for _, state in changed[2:5]] == ["up to date", "to do", "to do: 2 of 4 scores"]
    assert contents(tmp_path / "run") == before
    (tmp_path / "run" / "model" / "srllm.json").unlink()
    assert ["train", f"to resume from checkpoint-{done['steps']}"] in dry_run(cli, recipe)[1]


def test_a_run_that_would_be_refused_shows_its_rows_and_exits_2(cli, tiny, tmp_path):
    tested = reviews(4, start=900)
    tested[0]["text"] = "long " * 100
    recipe = write_recipe(tmp_path, tiny(max_position_embeddings=400), test_rows=tested)
    outcome, lines = dry_run(cli, recipe, "eval.conditions=fol", status=2)
    assert [(line[2], line[6]) for line in lines if line[0] == "test"] == [("none", "0"), ("fol", "1")]
    assert "the run would be refused: 1 row(s) are overlong" in outcome.err

    rows = [row | {"label": "上"} if row["label"] == "up" else row for row in reviews(10)]
    recipe = write_recipe(tmp_path, save_tiny_t5(tmp_path / "t5"), rows, rows)
    assert "5 row(s) are unspellable" in dry_run(cli, recipe, status=2)[0].err


def test_a_dry_run_asks_no_server_and_uses_what_a_build_has_cached(cli, tmp_path):
    plain = [{key: row[key] for key in ("text", "label")} for row in reviews(12)]
    with stand_in(lambda call: "Good(n1)") as server:
        served = f"{{server: '{server.url}', name: any}}"
        command = [write_recipe(tmp_path, None, plain[:10], plain[10:]), f"model={served}", f"data.parser={served}"]
        outcome, lines = dry_run(cli, *command)
        assert server.calls == []
        assert ["build", "to do, with a model"] in lines and ["train", "reviews", "none", "8"] in lines
        assert "run `srllm build` and then this command again" in outcome.out

        assert cli("build", *command, f"output_dir={tmp_path / 'elsewhere'}").status == 0
        asked = len(server.calls)
        outcome, lines = dry_run(cli, *command)
        assert len(server.calls) == asked
    assert ["build", "to do"] in lines and ["train", "reviews", "fol", "4"] in lines
    assert "srllm build" not in outcome.out


def test_a_parser_s_recipe_shows_what_it_would_predict_and_push(cli, tiny, tmp_path):
    (sentences := tmp_path / "new.txt").write_text("猫 追 蝴蝶\n鸟 飞\n", encoding="utf-8")
    recipe = write_camr_recipe(tmp_path, model=tiny(), predict={"input": str(sentences)}, hub={"model": "a/b"})
    outcome, lines = dry_run(cli, recipe, "train={}")
    assert lines[5:7] == [["predict", "2 sentences"], ["push", "a/b"]]
    assert "train: 3 steps of 8 rows." in outcome.out
    assert "hub.base_model" in dry_run(cli, recipe, "train={}", "model.use_peft=true", status=2)[0].err


def test_a_study_is_shown_by_cells(cli, tiny, tmp_path):
    _, lines = dry_run(cli, write_recipe(tmp_path, tiny(), grid={"data.sr_ratio": [0, 1]}))
    assert [(line[0], line[2], line[4], line[-1]) for line in lines[2:5]] == [
        ("structure=none", "to do", "32", "2"),
        ("structure=fol,sr_ratio=0", "from structure=none", "32", "2"),
        ("structure=fol,sr_ratio=1", "to do", "32", "2"),
    ]
    assert not (tmp_path / "run").exists()


def test_a_launcher_multiplies_the_batch_and_the_disk_is_that_of_the_saved_weights(cli, tiny, tmp_path):
    recipe = write_recipe(tmp_path, tiny())
    for launcher, hardware, batch in (("single_gpu", "one GPU", "4"), ("fsdp", "8 GPUs under FSDP", "32")):
        outcome, lines = dry_run(cli, recipe, "--launcher", launcher)
        assert f"Estimated memory on {hardware}\n" in outcome.out
        assert [line[1:3] for line in lines if line[0] == "train" and line[-1].endswith("GB")] == [[batch, "4"]]
    assert "Did you mean 'fsdp'" in dry_run(cli, recipe, "--launcher", "fsd", status=2)[0].err
    assert "is not a config of" in dry_run(cli, recipe, "--launcher", recipe, status=2)[0].err
    assert "is for --dry-run" in cli("run", recipe, "--launcher", "fsdp").err

    settings = ["train.save_steps=1", "train.save_only_model=false"]
    (need,) = needs_of(load_recipe(recipe, settings), Hardware.here(), Lengths(), ["train"])
    assert cli("train", recipe, *settings).status == 0
    saved = [file for file in (tmp_path / "run").rglob("*") if file.name in ("model.safetensors", "optimizer.pt")]
    assert need.kept == pytest.approx(sum(file.stat().st_size for file in saved), rel=0.1)


def test_a_run_warns_of_too_little_memory_and_disk_before_it_builds(cli, tiny, tmp_path, monkeypatch):
    recipe = write_recipe(tmp_path, tiny(), eval={"baseline": False})
    monkeypatch.setattr(Hardware, "here", lambda: Hardware(0, memory=1e8))
    monkeypatch.setattr("srllm.runs.needs._free_disk", lambda folder: 1000)
    outcome = cli("run", recipe)
    assert outcome.status == 0, outcome.err
    first = outcome.err.splitlines()[:3]
    assert "train will probably not fit the CPU" in first[0] and "train.per_device_train_batch_size" in first[0]
    assert "Lower eval.batch_size" in first[1] and "of disk" in first[2]
    assert "train will" not in cli("run", recipe).err

    monkeypatch.setattr(Hardware, "here", lambda: Hardware(8, memory=80e9))
    monkeypatch.setattr("srllm.runs.needs._free_disk", lambda folder: 1e12)
    told = cli("train", recipe, "train.max_steps=1").err
    assert "8 GPUs are in sight" in told and "not fit" not in told


def test_a_network_that_cannot_be_estimated_says_so(cli, tiny, tmp_path):
    recipe = write_recipe(tmp_path, tiny())
    outcome, _ = dry_run(cli, recipe, "model.use_peft=true", "model.lora_target_modules=[absent]")
    assert "cannot be estimated" in outcome.err and "absent" in outcome.err and "Estimated" not in outcome.out


@pytest.mark.parametrize(
    "settings",
    [[], ["eval.prompting=self_reflection"], ["grid={seed: [1, 2], data.structure: [fol, fol_nld]}"]],
    ids=["a run", "several requests a row", "a study"],
)
def test_the_requests_that_are_foretold_are_those_that_are_sent(cli, tmp_path, settings):
    plain = [{key: row[key] for key in ("text", "label")} for row in reviews(14)]

    def counts():
        return {line[0]: int(line[3]) for line in dry_run(cli, *command)[1] if line[1:2] == ["any"]}

    def formula(call):
        return f"Good({re.findall(r'n[0-9]+', call.text)[-1]})"

    with stand_in(lambda call: f"up {hash(repr(call.body))}") as model, stand_in(formula) as parser:
        command = [write_recipe(tmp_path, None, plain[:10], plain[10:]), "data.sr_ratio=1", *settings]
        command += [
            f"{key}={{server: '{one.url}', name: any}}" for key, one in (("model", model), ("data.parser", parser))
        ]
        foretold = counts()
        assert not model.calls and not model.greetings and not parser.calls
        outcome = cli("run", *command)
        assert outcome.status == 0, outcome.err
        assert foretold == {"parser": len(parser.calls), "eval": len(model.calls)}
        assert not any(counts().values())


@pytest.mark.slow
def test_the_guide_shows_what_the_quickstart_would_do(cli, tmp_path):
    shown = re.findall(r"```text\n(.*?)```", (ROOT / "docs/guides/hardware.md").read_text("utf-8"), re.DOTALL)[0]
    assert shown in dry_run(cli, "quickstart", "--launcher", "fsdp", f"output_dir={tmp_path}")[0].out

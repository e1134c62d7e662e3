"""What goes wrong between here and the Hub gets one clear message, and a second try completes."""

import pytest
from huggingface_hub import _commit_api, constants

from srllm.core.config import load_yaml
from srllm.core.errors import ModelError
from srllm.models.checkpoint import find_checkpoint
from srllm.runs.recipe import shipped_recipes
from tests.support.hub import READER, STRANGER, TOKEN, Refusal
from tests.support.recipes import contents, reviews, write_csv, write_recipe

WRITING = {"create", "preupload", "upload", "commit"}


def refused(outcome, message):
    assert outcome.status == 2
    assert message in outcome.err.splitlines()[-1]


def failing(error, after=0):
    calls = iter(range(after, -100, -1))

    def fail():
        if next(calls) <= 0:
            raise error

    return fail


@pytest.mark.parametrize(
    ("token", "message"),
    [
        ("", "there is no Hub token. Run `hf auth login`"),
        ("made-up-and-wrong", "the Hub answered 401"),
        (READER, "may only read"),
        (STRANGER, "can make repos only under bo"),
    ],
)
def test_a_token_that_cannot_write(cli, hub, run, monkeypatch, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    refused(cli("push", run, "--model", "ada/tuned"), message)
    assert not WRITING & set(hub.calls)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert cli("push", run, "--model", "ada/tuned").status == 0


def test_someone_else_s_repo(cli, hub, run):
    hub.add("model", "bo/tuned", private=False)
    refused(cli("push", run, "--model", "bo/tuned", "--public"), "the Hub answered 403")


@pytest.mark.parametrize(
    ("route", "fault", "message"),
    [
        ("upload", failing(Refusal(400, "Cut short"), after=1), "Error while uploading 'data/"),
        ("commit", failing(ConnectionError()), "the connection to http://127.0.0.1"),
        ("commit", failing(Refusal(500, "Internal Error")), "the Hub answered 500"),
    ],
)
def test_a_broken_upload_leaves_the_repo_whole(cli, hub, run, route, fault, message):
    before, hub.before[route] = contents(run), fault
    outcome = cli("push", run, "--dataset", "ada/rows")
    refused(outcome, message)
    assert "Run the same command again" in outcome.err and "signature" not in outcome.err
    repo = hub.repos["dataset", "ada/rows"]
    assert list(repo.files) == [".gitattributes"] and hub.uploads
    hub.before.clear()
    assert cli("push", run, "--dataset", "ada/rows").status == 0
    assert repo.files["data/test.parquet"] == (run / "dataset/data/test.parquet").read_bytes()
    assert len(hub.uploads) == 3, "what had arrived is not sent again"
    assert contents(run) == before


def test_a_failure_in_xet_is_explained_too(cli, run, monkeypatch):
    import hf_xet

    def upload(**settings):
        raise hf_xet.XetAuthenticationError("the storage's token has expired")

    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
    monkeypatch.setattr(_commit_api, "_upload_xet_files", upload)
    refused(cli("push", run, "--model", "ada/tuned"), "token has expired. Run the same command again")


def test_a_commit_made_meanwhile_is_not_overwritten(cli, hub, run):
    hub.before["commit"] = lambda: hub.repos["model", "ada/tuned"].commit({"LICENSE": b"theirs"})
    refused(cli("push", run, "--model", "ada/tuned"), "A commit has happened since")
    hub.before.clear()
    assert cli("push", run, "--model", "ada/tuned").status == 0
    assert hub.repos["model", "ada/tuned"].files["LICENSE"] == b"theirs"


def test_metadata_that_the_hub_refuses(cli, run):
    card = run / "dataset/README.md"
    card.write_text(card.read_text().replace("---\n", "---\ndatasets: [not an id]\n", 1))
    refused(cli("push", run, "--dataset", "ada/rows"), "Invalid metadata in README.md. - 'not an id'")


def test_a_gated_base(cli, hub, run):
    hub.repos["model", "lab/tiny"].gated = True
    refused(cli("push", run, "--model", "ada/tuned", "--merged"), "lab/tiny. It is gated: accept its terms")
    assert not WRITING & set(hub.calls)
    hub.repos["model", "lab/tiny"].gated = False
    assert cli("push", run, "--model", "ada/tuned", "--merged").status == 0


@pytest.mark.parametrize(
    ("name", "revision", "message"),
    [
        ("lab/tiny@v9", None, "no such branch, tag or commit"),
        ("lab/tiny@", None, "nothing after the @"),
        ("lab/tiny@v1", "main", "also given the revision 'main'"),
        ("bo/private", None, "If it is private, run `hf auth login`"),
    ],
)
def test_a_model_that_cannot_be_had(hub, run, name, revision, message):
    hub.add("model", "bo/private", {"config.json": b"{}"})
    with pytest.raises(ModelError, match=message):
        find_checkpoint(name, revision)


def test_a_public_repo_needs_the_flag_and_stops_the_whole_push(cli, hub, run):
    repo = hub.add("model", "ada/tuned", private=False)
    arguments = ("push", run, "--dataset", "ada/rows", "--model", "ada/tuned")
    refused(cli(*arguments), "ada/tuned is public. To push there, add --public")
    assert not WRITING & set(hub.calls)
    assert cli(*arguments, "--public").out.count("(public)") == 2
    assert "srllm.json" in repo.files and not hub.repos["dataset", "ada/rows"].private


def test_a_private_repo_is_never_made_public(cli, hub, run):
    repo = hub.add("model", "ada/tuned", {"README.md": b"My own words"})
    outcome = cli("push", run, "--model", "ada/tuned", "--public")
    assert "stays private" in outcome.err and "card is replaced" in outcome.err
    assert repo.private and "(private)" in outcome.out


def test_another_model_s_repo_is_left_alone(cli, run):
    refused(cli("push", run, "--model", "lab/tiny", "--public"), "holds files that srllm did not push")


def test_a_dry_run_lists_what_a_push_sends_without_network_or_token(cli, hub, run, monkeypatch):
    arguments = ("push", run, "--dataset", "ada/rows", "--model", "ada/tuned", "--metric", "l2sca", "ada/l2sca")
    with monkeypatch.context() as patch:
        patch.delenv("HF_TOKEN")
        listed, merged = cli(*arguments, "--dry-run"), cli(*arguments, "--dry-run", "--merged")
    assert not hub.calls
    assert "merged weights" in merged.out and "adapter_" not in merged.out
    assert cli(*arguments).status == 0
    sent = [
        [name, f"{len(content):,}"]
        for (_, repo), found in hub.repos.items()
        for name, content in sorted(found.files.items())
        if repo.startswith("ada/") and name != ".gitattributes"
    ]
    assert [line.split() for line in listed.out.splitlines() if line[-1:].isdigit()] == sent


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name where the run should go"),
        (["--model", "tuned"], "--model: 'tuned' is not a repo's id"),
        (["--model", "ada/tuned@v1"], "takes no @revision"),
        (["--dataset", "ada/rows", "--merged"], "--merged: applies only when a model is pushed"),
        (["--model", "ada/tuned", "--base-model", "lab/other"], "is already a Hub id"),
        (["--metric", "smach", "ada/smatch"], "Did you mean 'smatch'?"),
        (["--metric", "smatch", "ada/smatch-1.0"], "without dots"),
    ],
)
def test_wrong_arguments(cli, hub, run, arguments, message):
    refused(cli("push", run, *arguments), message)
    assert not hub.calls


def test_a_folder_that_is_no_run(cli, run):
    refused(cli("push", run / "model", "--model", "ada/tuned"), "is not a run's folder")


def test_a_model_whose_dataset_has_been_replaced(cli, run, tmp_path):
    other = write_csv(tmp_path / "other.csv", reviews(12, start=50))
    assert cli("build", run / "recipe.yaml", f"output_dir={run}", f"data.tasks.0.files.train={other}").status == 0
    refused(cli("push", run, "--model", "ada/tuned"), "was trained on other rows than the run now has")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["hub.model=bo/tuned"], "can make repos only under ada, lab"),
        (["hub.dataset=lab/open"], "is public"),
        (["hub.model=ada/tuned", "model.use_peft=true"], "is a folder that others do not have"),
        (["hub.model=ada/tuned", "train=null"], "the recipe trains none"),
        (["hub.public=true"], "names no repo"),
        (["hub.dataset=ada/rows", "data.tasks.0.license=LDC"], "whose source may forbid it"),
        (["hub.dataset=ada/rows", "grid.seed=[1, 2]"], "would push every cell to one repo"),
    ],
)
def test_a_hub_section_is_checked_before_the_work(cli, hub, tmp_path, tiny, settings, message):
    hub.add("dataset", "lab/open", private=False)
    refused(cli("run", write_recipe(tmp_path, tiny()), *settings), message)
    assert not list(tmp_path.glob("run/*/")) and not WRITING & set(hub.calls)


def test_no_shipped_recipe_pushes():
    assert [name for name, path in shipped_recipes().items() if "hub" in load_yaml(path.read_text("utf-8"))] == []

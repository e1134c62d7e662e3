import pytest

from srllm.core.config import is_repo_id, split_revision


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("ada/tuned", ("ada/tuned", None)),
        ("ada/Qwen2.5-7B@v1.0", ("ada/Qwen2.5-7B", "v1.0")),
        ("ada/tuned@refs/pr/3", ("ada/tuned", "refs/pr/3")),
        ("roberta-base@main", ("roberta-base", "main")),
        ("/home/ada@lab/model", ("/home/ada@lab/model", None)),
        ("./tuned@v1", ("./tuned@v1", None)),
    ],
)
def test_a_revision_is_split_from_an_id(name, parts):
    assert split_revision(name) == parts


def test_a_folder_keeps_its_at_sign(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs/tuned@v1").mkdir(parents=True)
    assert split_revision("runs/tuned@v1") == ("runs/tuned@v1", None)


@pytest.mark.parametrize("name", ["tuned", "a/b/c", "ada/", "ada/-x", "ada/a--b", "ada/a..b", "ada/x.git", "ada/模型"])
def test_what_is_no_repo_s_id(name):
    assert not is_repo_id(name)

import subprocess
import sys
from pathlib import Path

import pytest

from srllm.core.writing import atomic_file, replace_folder, restore_folder, write_text
from tests.support.recipes import write_recipe

GRAPH = "# ::id 1\n(c / cat)\n"


@pytest.mark.parametrize("name", ["graphs.txt", "symlink", "hard link"])
@pytest.mark.parametrize(
    "command", [["convert", "--to", "jsonl"], ["check", "--fix"], ["describe", "--structure", "amr"]]
)
def test_the_output_cannot_be_the_input(cli, tmp_path, command, name):
    (file := tmp_path / "graphs.txt").write_text(GRAPH)
    (tmp_path / "symlink").symlink_to(file)
    (tmp_path / "hard link").hardlink_to(file)
    outcome = cli(*command, file, "-o", tmp_path / name)
    assert outcome.status == 2 and "is one of this command's inputs" in outcome.err
    assert file.read_text() == GRAPH and len(list(tmp_path.iterdir())) == 3


def test_nor_standard_input_nor_a_file_that_a_recipe_names(cli, tmp_path, monkeypatch):
    recipe = write_recipe(tmp_path)
    assert "inputs" in cli("build", recipe, "-o", tmp_path / "train.csv").err
    (file := tmp_path / "graphs.txt").write_text(GRAPH)
    with file.open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert "inputs" in cli("convert", "-", "--to", "jsonl", "-o", file).err
    assert file.read_text() == GRAPH


def test_what_an_earlier_command_read_can_be_replaced_and_stays_private(cli, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(GRAPH)
        (tmp_path / name).chmod(0o600)
    assert cli("check", tmp_path / "a").status == 0
    assert cli("convert", tmp_path / "b", "--to", "jsonl", "-o", tmp_path / "a").status == 0
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


def test_the_next_write_removes_the_draft_of_a_killed_command_but_not_of_a_live_one(tmp_path):
    script = (
        "import sys; from srllm.core.writing import atomic_file\nwith atomic_file(sys.argv[1]): input('writing\\n')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "out[1]"], **pipes) as writer:
        writer.stdout.readline()
        write_text(tmp_path / "out[1]", "first")
        assert len(list(tmp_path.glob(".*.partial"))) == 1
        writer.kill()
    with atomic_file(tmp_path / "out[1]") as stream:
        stream.write("second")
    assert [file.name for file in tmp_path.iterdir()] == ["out[1]"]


def test_a_folder_that_cannot_be_replaced_stays_and_one_that_was_leaves_nothing(tmp_path):
    write_text(tmp_path / "model" / "weights", "earlier")
    with pytest.raises(FileNotFoundError):
        replace_folder(tmp_path / "gone", tmp_path / "model")
    write_text(tmp_path / ".model.replaced" / "weights", "older still")
    restore_folder(tmp_path / "model")
    assert list(tmp_path.iterdir()) == [tmp_path / "model"]
    assert (tmp_path / "model" / "weights").read_text() == "earlier"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("count", [1, 5000])
def test_a_full_disk_on_standard_output_is_one_message(tmp_path, count):
    (file := tmp_path / "graphs.txt").write_text("(c / cat)\n\n" * count)
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "srllm", "convert", file, "--to", "jsonl"]
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ended.returncode, ended.stderr) == (
        2,
        "error: standard output: cannot be written: No space left on device.\n",
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_and_so_it_is_for_help():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-u", "-m", "srllm", "convert", "--help"]
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ended.returncode, ended.stderr) == (2, "error: cannot write the output: No space left on device.\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ("convert", "in", "--to", "jsonl", "--to=penman"),
        ("convert", "in", "--to", "jsonl", "-o", "a", "--output", "b"),
        ("parse", "in", "--structure", "camr", "--grammar", "--no-grammar"),
        ("push", "--metric", "smatch", "me/a", "--metric", "l2sca", "me/b"),
    ],
)
def test_a_second_value_for_a_flag_is_refused(cli, arguments):
    outcome = cli(*arguments)
    assert outcome.status == 2 and "is given more than once" in outcome.err


def test_the_same_value_twice_drops_nothing(cli, tmp_path):
    (file := tmp_path / "graphs.txt").write_text(GRAPH)
    assert cli("convert", file, "--to", "jsonl", "--to", "jsonl", "--repair", "--repair").status == 0

import pytest

from srllm import InputError
from srllm.core.packed import is_packed
from srllm.core.reading import read_text
from srllm.core.writing import atomic_file, read_record, restore_folder, write_record, write_text


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "results").write_text("earlier")
    with pytest.raises(InputError, match="No space left"), atomic_file(path) as stream:
        stream.write("half")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("results", "earlier")]


def test_a_folder_that_was_set_aside_when_a_process_died_comes_back(tmp_path):
    write_record(tmp_path / ".model.replaced" / "record.json", {"kept": True})
    restore_folder(tmp_path / "model")
    assert read_record(tmp_path / "model" / "record.json") == {"kept": True}


@pytest.mark.parametrize(("text", "message"), [('{"format": 3}', "Upgrade srllm"), ("{", "damaged"), ("[]", "damaged")])
def test_a_newer_or_damaged_record_is_refused(tmp_path, text, message):
    (tmp_path / "record.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_record(tmp_path / "record.json")


@pytest.mark.parametrize("codec", ["gz", "bz2", "xz", "zst"])
def test_a_name_that_promises_compression_gets_it(tmp_path, codec):
    write_text(path := tmp_path / f"graphs.{codec}", "(x1 / 猫)\n")
    assert is_packed(path.read_bytes()) and read_text(path) == "(x1 / 猫)\n"

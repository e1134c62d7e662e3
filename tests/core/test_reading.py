import os
import threading

import pytest

from srllm import InputError
from srllm.core.reading import read_lines, read_text, tracking_inputs

TEXT = "猫在睡觉\nthe cat sleeps\n"


def saved(tmp_path, data):
    path = tmp_path / "file.txt"
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(tmp_path, encoding, ending):
    assert read_text(saved(tmp_path, TEXT.replace("\n", ending).encode(encoding))) == TEXT


@pytest.mark.parametrize("text", ["née à Zürich\n", "Müller’s café\n", "señor\n"])
def test_windows_1252_is_not_taken_for_chinese(tmp_path, text):
    assert read_text(saved(tmp_path, text.encode("cp1252"))) == text


def test_only_line_endings_end_a_line(tmp_path):
    assert list(read_lines(saved(tmp_path, "a\u2028b\x0cc\n\ufeffd".encode()))) == [(1, "a\u2028b\x0cc"), (2, "d")]


def test_a_damaged_byte_in_utf8_is_named_by_its_line(tmp_path):
    with pytest.raises(InputError, match=r"file\.txt:3: .*not UTF-8"):
        read_text(saved(tmp_path, TEXT.encode() + b"\xff\n"))


def test_what_is_not_a_text_file_is_named(tmp_path):
    for path, cause in [(tmp_path / "no", "no such file"), (tmp_path, "folder"), (saved(tmp_path, b"PK\3\4"), "Excel")]:
        with pytest.raises(InputError, match=cause):
            read_text(path)


def test_a_pipe_can_be_read_twice(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[TEXT.encode()]).start()
    with tracking_inputs():
        assert read_text(pipe) == read_text(pipe) == TEXT
    with pytest.raises(InputError, match="is a pipe"):
        read_text(pipe)


@pytest.mark.parametrize("text", ["小猫 小猫 睡觉\n", "這隻貓還沒睡覺\n", "Zoë, señor\n"])
def test_gb18030_that_looks_like_something_else_or_starts_late(tmp_path, text):
    text = ("plain " * 100 + "\n") * 2_000 + text
    assert read_text(saved(tmp_path, text.encode("gb18030"))) == text


def test_two_accents_together_are_not_a_chinese_character(tmp_path):
    assert read_text(saved(tmp_path, "informação, Größe\n".encode("cp1252"))) == "informação, Größe\n"


@pytest.mark.parametrize(
    ("text", "encoding"), [("Сова спит на ветке\n", "cp1251"), ("ふくろうが寝ている\n", "shift_jis")]
)
def test_another_script_s_encoding_is_refused_and_not_garbled(tmp_path, text, encoding):
    with pytest.raises(InputError, match="Save it again as UTF-8"):
        read_text(saved(tmp_path, text.encode(encoding)))

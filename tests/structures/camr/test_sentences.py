import pytest

from srllm.core.errors import InputError
from srllm.structures.camr.sentences import read_lengths, read_sentences

CAT = ("猫", "睡")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("猫 睡\n\nx1_猫 x2_睡\n\n", [(None, CAT), (None, ()), (None, CAT)]),
        ("x1_a_b x3_睡", [(None, ("a_b", "", "睡"))]),
        ("7\t猫 睡\n\nexport_amr.8\tx1_猫 x2_睡\n", [("7", CAT), ("8", CAT)]),
        ("1999 年 睡", [(None, ("1999", "年", "睡"))]),
        ("x1_Tom x2_睡", [(None, ("Tom", "睡"))]),
        ("# ::id export_amr.7\n# ::snt 猫 睡\n(x1 / 猫)", [("7", CAT)]),
        ('{"id": 7, "sentence": "猫 睡"}\n{"tokens": ["猫", "睡"]}', [("7", CAT), (None, CAT)]),
    ],
)
def test_sentences(tmp_path, text, expected):
    (tmp_path / "s").write_text(text, encoding="utf-8")
    assert [(sentence.id, sentence.tokens) for sentence in read_sentences(tmp_path / "s")] == expected


def test_lengths(tmp_path):
    (tmp_path / "n").write_text("7\t12\n\nexport_amr.8 3\n")
    assert read_lengths(tmp_path / "n") == {"7": 12, "8": 3}


@pytest.mark.parametrize("second", ["8\tmany", "7\t13"])
def test_a_bad_length_names_its_line(tmp_path, second):
    (tmp_path / "n").write_text(f"7\t12\n{second}\n")
    with pytest.raises(InputError) as caught:
        read_lengths(tmp_path / "n")
    assert caught.value.line == 2

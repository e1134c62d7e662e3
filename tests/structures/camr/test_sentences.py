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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("猫 睡\n2581\t狗 跑 了\n", ":2: has an id, though the first line has none"),
        ("x1_猫 x2_追 x2_到\n", ":1: two tokens are numbered x2"),
        ("#7\n1\t猫" + "\t_" * 8 + "\n3\t睡" + "\t_" * 8, ":3: should be the ten columns of token 2"),
    ],
)
def test_what_would_shift_the_anchors_is_refused(tmp_path, text, message):
    (tmp_path / "input").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        list(read_sentences(tmp_path / "input"))


@pytest.mark.parametrize("text", ["1a\t猫 睡\n", "#test_amr.1a\n1\t猫" + "\t_" * 8 + "\n2\t睡" + "\t_" * 8 + "\n\n"])
def test_ids_with_letters_and_dependency_trees(tmp_path, text):
    (tmp_path / "input").write_text(text, encoding="utf-8")
    assert [(one.id, one.tokens) for one in read_sentences(tmp_path / "input")] == [("1a", ("猫", "睡"))]


def test_numbers_that_may_be_ids_are_pointed_out(tmp_path, caplog):
    (tmp_path / "input").write_text("2580 猫 睡\n2581 狗 叫\n", encoding="utf-8")
    assert next(read_sentences(tmp_path / "input")).tokens == ("2580", "猫", "睡")
    assert "Put a tab after an id" in caplog.text


def test_the_organisers_dependency_sample_gives_their_sentence(shared):
    trees, text = (shared / "data" / "camrp-samples" / name for name in ("CAMR_dep.txt", "CAMR_text.txt"))
    assert [(one.id, one.tokens) for one in read_sentences(trees)] == [
        (one.id, one.tokens) for one in read_sentences(text)
    ]

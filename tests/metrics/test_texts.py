import pytest

from srllm import InputError
from srllm.metrics.texts import PREDICTION_COLUMNS, read_texts


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", 'Yes, owls hunt\n\n"Who?" she asked.\n', ["Yes, owls hunt", "", '"Who?" she asked.']),
        ("a.txt", "Text\n[1] Owls hunt.\n", ["Text", "[1] Owls hunt."]),
        ("a.txt", "id;Prediction\n1;Owls hunt.\n2;\n", ["Owls hunt.", ""]),
        ("a.csv", 'text\n"Yes, owls hunt."\n', ["Yes, owls hunt."]),
        ("a.txt", '{"text": "a", "prediction": "b"}\n{"prediction": null}\n', ["b", ""]),
    ],
)
def test_prose_is_told_from_tables(tmp_path, name, content, texts):
    (tmp_path / name).write_text(content)
    assert [entry.text for entry in read_texts(tmp_path / name, PREDICTION_COLUMNS)] == texts


@pytest.mark.parametrize("content", ["", "id,answer\n1,Owls hunt.\n", "Owls hunt.\nWrens sing.\n"])
def test_a_table_without_texts_is_refused(tmp_path, content):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=r"is empty|Call the column of texts one of: prediction"):
        read_texts(tmp_path / "a.csv", PREDICTION_COLUMNS)

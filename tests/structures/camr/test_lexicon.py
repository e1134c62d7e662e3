import pytest

from srllm.core.errors import InputError
from srllm.structures.camr.checks import LEXICON_FILE, Lexicon, load_lexicon, save_lexicon

CORPUS = "".join(
    f"# ::snt 象 在 云 里\n(x1 / {concept} :arg1(x2_x4/在里) (x3 / 云) :arg0() (x9 / thing))\n\n"
    for concept in ("像-01", "象", "象")
)
LEXICON = Lexicon({"象": ("象", "像-01"), "云": ("云",)}, {"在里": ("在里",)})


def test_a_corpus_a_file_and_a_model_folder_give_the_same_lexicon(tmp_path):
    (tmp_path / "corpus").write_text(CORPUS, encoding="utf-8")
    save_lexicon(load_lexicon(tmp_path / "corpus"), tmp_path / LEXICON_FILE)
    assert load_lexicon(tmp_path / LEXICON_FILE) == load_lexicon(tmp_path) == LEXICON


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 99, "concepts": {}}', "Upgrade"),
        ('{"format": 1, "concepts": {"象": "像"}}', "not a lexicon"),
        ('{"format": 1, "conc', "damaged"),
        ("(x1 / 猫)", "no graphs with sentences"),
    ],
)
def test_unusable_files(tmp_path, text, message):
    (tmp_path / "file").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_lexicon(tmp_path / "file")
    with pytest.raises(InputError, match="has no lexicon"):
        load_lexicon(tmp_path)

import pytest

from srllm.core.errors import InputError
from srllm.jobs.coref.corpus import read_corpus
from tests.support.coref import STORY, UMR, save


def test_a_folder_and_a_file_keep_their_ids(tmp_path):
    (folder := tmp_path / "news").mkdir()
    for name, text in {"b.umr": UMR, "a.UMR": UMR, "README.md": "About these.", ".DS_Store": "x"}.items():
        save(folder, name, text)
    documents = read_corpus([save(tmp_path, "story", STORY), folder, folder / "b.umr"])
    assert [document.id for document in documents] == ["p0007", "a", "b"]


def test_two_files_with_one_id_are_refused(tmp_path):
    with pytest.raises(InputError, match="p0007 has the id of the one at"):
        read_corpus([save(tmp_path, "one.txt", STORY), save(tmp_path, "two.txt", STORY)])


def test_a_folder_without_documents_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"holds no \.txt"):
        read_corpus([tmp_path])

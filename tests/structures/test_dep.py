import pytest

import srllm
from srllm.structures.registry import STRUCTURES

DEP = STRUCTURES["dep"]
OWLS = "nsubj(hunt-2, Owls-1) root(ROOT-0, hunt-2) dobj(hunt-2, mice-3) punct(hunt-2, .-4)"


def test_spacy_parses_and_the_tree_is_described():
    assert srllm.parse("Owls hunt mice.", "dep").count("(") == 4
    tree = srllm.parse("We saw them.", "dep")
    assert tree == "nsubj(saw-2, We-1) root(ROOT-0, saw-2) dobj(saw-2, them-3) punct(saw-2, .-4)"
    assert srllm.describe([tree], "dep") == [
        'The main word is "saw". "We" is the subject of "saw". "them" is the object of "saw".'
    ]


@pytest.mark.parametrize(
    "text", ["Stop", "Go. Go now. We (all 3,000 of us) paid $5-10, or -3), :-) #1.", "See a-1, b-2) and f(x-1, y-2)."]
)
def test_what_is_written_reads_back_whatever_the_words(cli, tmp_path, text):
    (source := tmp_path / "in.txt").write_text(f"{text}\n{text}\n")
    assert cli("parse", source, "--structure", "dep", "-o", tmp_path / "out.txt").status == 0
    first, second = (DEP.normalise(entry.text) for entry in DEP.read(tmp_path / "out.txt"))
    assert first == second and DEP.normalise(first) == first
    DEP.check_against_text(text, first)


def test_conllu_and_a_dependency_a_line_are_read(tmp_path):
    words = [("Owls", 2, "nsubj"), ("hunt", 0, "root"), ("mice", 2, "dobj"), (".", 2, "punct")]
    rows = [f"{at}\t{word}\t_\t_\t_\t_\t{head}\t{kind}\t_\t_" for at, (word, head, kind) in enumerate(words, 1)]
    conllu = "\n".join(["# text = Owls hunt mice.", "1-2\tOwlshunt" + "\t_" * 8, *rows])
    (tmp_path / "in").write_text(conllu + "\n\n" + OWLS.replace(") ", ")\n") + "\n")
    assert [DEP.normalise(entry.text) for entry in DEP.read(tmp_path / "in")] == [OWLS, OWLS]

import re

import pytest

from srllm import InputError
from srllm.jobs.simplify.builder import read_corpus

OWLS, WRENS = "Owls (which hunt) sleep.", "Wrens sing and nest."


@pytest.fixture
def read(tmp_path):
    def run(text, references=(), outputs=None, name="sentences.txt", repeats=False):
        def saved(name, content):
            (tmp_path / name).write_text(content, encoding="utf-8")
            return tmp_path / name

        files = [saved(f"reference{at}", content) for at, content in enumerate(references)]
        theirs = {system: str(saved(system, content)) for system, content in (outputs or {}).items()}
        return read_corpus(str(saved(name, text)), files, theirs, repeats=repeats)

    return run


@pytest.mark.parametrize(
    ("name", "text", "references"),
    [
        ("a.src", "Owls -LRB- which hunt -RRB- sleep .\nWrens sing and nest .", ["Owls hunt . <SEP> Zzz .\nLa .\n\n"]),
        ("a.tsv", f"{OWLS}\tOwls hunt . <::::> Zzz .\r\n{WRENS}\tLa .\r\n\r\n", []),
        ("a.tsv", f'"{OWLS}"\t"Owls hunt. Zzz."\n{WRENS}\tLa.', []),
        ("a.csv", f"complex,simple\n{OWLS},Owls hunt.\tZzz.\n{WRENS},La.", []),
        ("a.tsv", f"Simple\tComplex\nOwls hunt. Zzz.\t{OWLS}\nLa.\t{WRENS}\n", []),
        ("a.json", f'{{"text": "{OWLS}", "target": "Owls hunt. Zzz."}}\n{{"text": "{WRENS}", "target": "La."}}', []),
    ],
)
def test_each_layout_gives_the_same_readable_pairs(read, name, text, references):
    pairs = [(one.sentence, one.references) for one in read(text, references, name=name).examples]
    assert pairs == [(OWLS, ("Owls hunt. Zzz.",)), (WRENS, ("La.",))]


def test_an_empty_line_is_left_out_with_what_stands_beside_it(read):
    corpus = read(f"{OWLS}\n\n{WRENS}\n", outputs={"mine": "a <SEP> b\nstray\n\n"})
    assert [(one.id, one.outputs["mine"]) for one in corpus.examples] == [("1", "a <SEP> b"), ("3", "")]
    assert corpus.blank == 1


def test_a_sentence_that_is_listed_for_each_reference_is_one_row(read):
    corpus = read(f"{OWLS}\n{OWLS}\n{WRENS}\n", ["A.\nB.\nC.\n"], {"mine": "x\ny\n"}, repeats=True)
    assert [(one.references, one.outputs["mine"]) for one in corpus.examples] == [(("A.",), "x"), (("C.",), "y")]
    assert corpus.repeated == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((f"{OWLS}\n{WRENS}\n", ["A.\n"]), "reference0: has 1 texts, but"),
        ((f"{OWLS}\n", [], {"mine": "A.\nB.\n"}), "mine: has 2 texts, but"),
        ((f"{OWLS}\tA.\n{WRENS}\n",), "sentences.txt:2: should be a sentence, a tab and its reference"),
        ((f"s1\t{OWLS}\n",), "sentences.txt:1: should be a sentence, a tab and its reference"),
        (('{"id": 1, "text": "A."}\n{"id": 1, "text": "B."}\n',), "sentences.txt:2: has the id 1 twice"),
        (('{"id": 1, "text": "A."}\n', [], {"mine": '{"id": 2, "text": "A."}\n'}), "mine:1: has the id 2 where"),
        (("\n \n",), "has no sentence"),
    ],
)
def test_files_that_do_not_line_up_are_refused(read, arguments, message):
    with pytest.raises(InputError, match=message):
        read(*arguments)


@pytest.mark.parametrize(
    ("sentences", "pattern", "rows", "references"),
    [
        ("websplit/test.v1.0.complex.txt", "none", 929, 0),
        ("wikisplit/test.tsv", "none", 1000, 1),
        ("bisect/test.src", "bisect/test.dst", 583, 1),
        ("hsplit/test.8turkers.tok.norm", "hsplit/HSplit?_full", 359, 4),
    ],
)
def test_the_four_corpora_are_read_whole(shared, sentences, pattern, rows, references):
    data = shared / "data"
    examples = read_corpus(str(data / sentences), sorted(data.glob(pattern)), {}, repeats=False).examples
    assert (len(examples), {len(one.references) for one in examples}) == (rows, {references})
    texts = [text for one in examples for text in (one.sentence, *one.references)]
    assert not [text for text in texts if re.search(r"(?i)-[lr]rb-|<sep>|<::::>|&(apos|quot);|``| [,.]$", text)]


def test_the_dss_output_for_another_websplit_is_refused(shared):
    folder = shared / "data" / "websplit"
    outputs = {"dss": str(folder / "DSS_test_websplit.v0.1.txt")}
    with pytest.raises(InputError, match=r"has 554 texts, but .* has 929"):
        read_corpus(str(folder / "test.v1.0.complex.txt"), [], outputs, repeats=True)

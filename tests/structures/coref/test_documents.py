import re

import pytest

from srllm.core.errors import InputError
from srllm.core.reading import read_text
from srllm.structures.coref.documents import write_sentences
from srllm.structures.coref.files import read_documents, read_linear_document
from tests.support.coref import STORY, UMR, marks, save


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: read_documents(save(tmp_path, "my cat.txt", text), **options)


def test_figure_2_gives_its_after_form(shared, read):
    figure = re.findall(r"CAMRs linearization:\n(sentence#1.*?)\n\n", read_text(shared / "papers/camr.txt"), re.DOTALL)
    before, after = figure[0], re.sub(r"\n +", " ", figure[1])
    with pytest.raises(InputError, match="brackets open"):
        read(before)
    # The figure lacks the closing bracket that its "after" form has before :op2.
    (document,) = read(re.sub(r"\n( +:op2)", r")\n\1", before))
    assert write_sentences(document.sentences) == after
    assert read_linear_document(after, "again").nodes == document.nodes


def test_function_words_go_and_names_and_coreference_stay(read):
    (document,) = read(STORY)
    text = write_sentences(document.sentences)
    assert text.split("\n")[:4] == [
        "sentence#1 x1_阿 x2_花 x3_在 x4_院子 x5_醒 x6_了",
        "CAMR#1 (x5 / 醒-01 :arg0(x9 / animal :name(x1_x2 / name :op1 x1 / 阿 :op2 x2 / 花)) :location(x4 / 院子))",
        "sentence#2 x1_它 x2_想 x3_吃 x4_鱼",
        "CAMR#2 (x2 / 想-02 :arg0(x1 / 它) :arg1(x3 / 吃-01 :arg0(x8 / x1) :arg1(x4 / 鱼)))",
    ]
    assert (document.id, document.nodes[1, "x9"].name, document.nodes[2, "x8"].antecedent) == ("p0007", "阿花", "x1")
    assert read_linear_document(text, "again").nodes == document.nodes


def test_a_parser_s_output_is_a_document_even_where_it_failed(read):
    linear = "(x3 / 舔-01 :arg0 (x1 / 猫) :arg1 (x4 / 自己 :ralign (x2 / 把) :coref x1))"
    (document,) = read(f"# ::snt 难 说\n()\n\n# ::snt 猫 把 舔 自己\n{linear}\n")
    assert (document.id, list(document.nodes)) == ("my_cat", [(2, "x3"), (2, "x1"), (2, "x4")])
    assert document.nodes[2, "x4"].antecedent == "x1"


def test_a_file_may_hold_several_documents(read):
    pair = "sentence#1 x1_猫\nCAMR#1 (x1 / 猫)\nsentence#2 x1_狗\nCAMR#2 (x1 / 狗)\n"
    assert [(one.id, len(one.sentences)) for one in read(f"# ::doc a\n{pair}\n{pair}")] == [("a", 2), ("p0002", 2)]
    assert [one.id for one in read(STORY + "\n" + STORY.replace("p0007", "p8"))] == ["p0007", "p8"]
    assert [len(one.chains) for one in read(UMR + UMR)] == [2, 2]


def test_umr_links_of_identity_close_into_chains(read):
    (document,) = read(UMR)
    assert [chain.kind for chain in document.chains] == ["event", "entity"]
    assert marks(document.chains) == [
        [("root", 1, "x"), ("same", 2, "x")],
        [("root", 1, "a"), ("same", 2, "t"), ("same", 3, "x2")],
    ]
    assert write_sentences(document.sentences[:1]) == (
        'sentence#1 阿花 醒\nCAMR#1 (x / 醒-01 :ARG0(a / animal :name(n / name :op1 "阿花")))'
    )


def test_a_umr_variable_with_another_sentence_s_prefix_takes_no_link_from_it(read):
    (document,) = read(UMR.replace("(s3x / 叫-01", "(s1x / 叫-01"))
    assert marks(document.chains)[0] == [("root", 1, "x"), ("same", 2, "x")]
    assert (3, "s1x") in document.nodes


@pytest.mark.parametrize("link", ["(s2t:same-entity s3x2)", "( s2t :Same-Entity\n s3x2 )"])
def test_the_spellings_of_a_umr_link(read, link):
    assert read(UMR.replace("(s2t :same-entity s3x2)", link))[0].chains == read(UMR)[0].chains


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("(s2t :same-entity s3x9)", "no graph has the variable s3x9"),
        ("(s2t :same-entity)", "a link is not of the form"),
    ],
)
def test_a_broken_umr_link_is_counted_and_named(read, caplog, link, message):
    (document,) = read(UMR.replace("(s2t :same-entity s3x2)", link))
    assert (len(document.links), document.dangling) == (2, 1)
    assert f"txt:36: {message}" in caplog.text


def test_the_umr_corpus_keeps_every_link_and_reads_back(shared):
    files = sorted(shared.glob("data/umr-chinese/*.umr"))
    documents = [document for file in files for document in read_documents(file)]
    written = sum(read_text(file).count(":same-") for file in files)
    assert (sum(len(one.links) for one in documents), sum(one.dangling for one in documents)) == (written - 1, 1)
    for document in documents:
        assert read_linear_document(write_sentences(document.sentences), "again").nodes == document.nodes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "is empty"),
        ("猫 睡\n", "txt:1: this is not a graph with its sentence"),
        (STORY.replace("(x4 / 鱼)))", "(x4 / 鱼))"), "txt:8: the graph ends with 1 of its brackets open"),
        ("sentence#1 x1_猫\nsentence#2 x1_狗\nCAMR#2 (x1 / 狗)", "txt:1: sentence#1 is not followed by CAMR#1"),
        ("title\nsentence#1 x1_猫\nCAMR#1 (x1 / 猫)", "txt:1: 'title' stands before the first sentence"),
        ("sentence#3 x1_猫\nCAMR#3 (x1 / 猫)\n" * 2, "txt:3: sentence#3 follows sentence#3"),
        (STORY + "\n" + STORY.replace("p0007", "p007"), "the document p007 has the id of the one at"),
        (UMR.replace("snt3", "snt2").replace("(s3", "(s2"), "txt:29: snt2 follows snt2"),
    ],
)
def test_bad_input_names_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("blank", ["# ::id 2\n# ::error the sentence is empty.", "()"])
def test_a_blank_line_that_was_parsed_keeps_its_place(read, blank):
    graph = "# ::wid x1_猫\n(x1 / 猫)"
    (document,) = read("\n\n".join([graph, blank, graph]))
    assert list(document.nodes) == [(1, "x1"), (3, "x1")]

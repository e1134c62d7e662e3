"""The adapter on the published vocabulary. The expected ids are those of AMRBART's own tokenizer."""

import pytest

from srllm.metrics.smatch import METRIC
from srllm.models.amrbart import AmrBartFormat, is_amrbart
from srllm.structures.amr.codec import repair_amr
from srllm.structures.graph_files import read_items
from tests.support.amrbart import asking, save_config, save_real_vocabulary

pytestmark = pytest.mark.slow

PARSE = asking("The boy wants to go.")
SENTENCE_IDS = [20, 2143, 1072, 7, 213, 4]
GRAPH = "(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))"
GRAPH_IDS = [36, 53069, 50274, 52944, 36, 53070, 2143, 4839, 52945, 36, 53071, 50306, 52944, 53070, 4839, 4839]
UNKNOWN = 3


@pytest.fixture(scope="module")
def form(tmp_path_factory, shared):
    folder = tmp_path_factory.mktemp("amrbart")
    found = save_config(folder, save_real_vocabulary(folder, shared))
    assert found[1].vocab_size == 53_228
    assert is_amrbart(*found)
    return AmrBartFormat(*found)


def test_parsing(form):
    assert form.prompt_ids([PARSE]) == [[0, *SENTENCE_IDS, 2, 53226, 50264, 53227]]
    assert form.target_ids(PARSE, GRAPH) == [*GRAPH_IDS, 53227]
    assert (form.start_and_stop(PARSE), form.pad_id) == ((53226, 53227), 1)


def test_generation(form):
    assert form.prompt_ids([asking(GRAPH)]) == [[0, 50264, 2, 53226, *GRAPH_IDS, 53227]]
    assert form.target_ids(asking(GRAPH), "The boy wants to go.") == [*SENTENCE_IDS, 2]
    assert form.start_and_stop(asking(GRAPH)) == (2, 2)


def test_a_mask_is_spelt_alike_in_text_and_graph(form):
    assert form.target_ids(asking(GRAPH), "ENTITY1") == [27329, 8662, 134, 2]


# :op1 (52939) and - (111) stand where a word needs a role before it or a value after it.
@pytest.mark.parametrize(
    ("branches", "expected"),
    [
        (':op1 "ENTITY1"', "52939 53222 27329 8662 134 53223"),
        (':wiki "New_York_City"', "53023 53222 188 469 412 53223"),
        (":ARG0-of - :consist-of - :part-of -", "52944 52938 111 52974 111 53000 52938 111"),
        (":op6 - :snt7 -", "4832 5963 401 111 4832 579 3999 406 111"),
        (":prep-with - :foo-of -", "4832 12760 12 5632 111 4832 48769 52938 111"),
        (":polarity - :quant 3.5", "53002 111 53006 155 4 245"),
        (":op1 zorble-01 :op1 wolfish", "52939 992 368 5225 52841 52939 23255 1173"),
        (':op1 "Zürich" :op1 "16:30"', "52939 53222 525 2768 5691 53223 52939 53222 545 35 541 53223"),
        (':op1 "New York"', "52939 53222 188 469 53223"),
    ],
)
def test_words(form, branches, expected):
    graph = f"(z0 / boy {branches})"
    ids = form.target_ids(PARSE, graph)
    assert ids[3:-2] == list(map(int, expected.split()))
    assert form.text(PARSE, ids) == graph


@pytest.mark.parametrize(
    "graph",
    [
        "(z0 / go-30 :ARG0 (z1 / f-16s))",
        "(z0 / and " + " ".join(f":op{n} (z{n} / owl)" for n in range(1, 160)) + " :mod z155)",
    ],
    ids=["senses", "pointers"],
)
def test_what_the_reference_loses_is_kept(form, graph):
    ids = form.target_ids(PARSE, graph)
    assert UNKNOWN not in ids
    assert form.text(PARSE, ids) == graph


@pytest.mark.parametrize(
    ("file", "count"),
    [
        ("amr-little-prince/amr-bank-struct-v1.6-training.txt", 1274),
        ("amr-little-prince/amr-bank-struct-v1.6-dev.txt", 145),
        ("amr-bio/amr-release-dev-bio.txt", 500),
    ],
)
def test_a_corpus_comes_back_from_its_ids(form, shared, file, count):
    items = list(read_items(shared / "data" / file))
    graphs = [item.text for item in items]
    again = [form.text(PARSE, form.target_ids(PARSE, graph)) for graph in graphs]
    assert len(graphs) == count
    assert not any(repair_amr(graph).repairs for graph in again)
    result = METRIC.compute(again, graphs)
    assert result["matched"] == result["predicted"] == result["gold"]
    for item in items:
        sentence, prompt = " ".join(item.metadata["snt"].split()), asking(item.text)
        assert form.start_and_stop(prompt) != form.start_and_stop(asking(sentence))
        assert form.text(prompt, form.target_ids(prompt, sentence)) == sentence

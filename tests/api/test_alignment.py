import penman
import pytest

import srllm

GRAPH = "(h / hunt-01 :ARG0 (o / owl))"


def marks(result):
    return {triple[2]: mark.indices[0] for triple, mark in penman.surface.alignments(penman.decode(result)).items()}


@pytest.mark.parametrize(
    ("graph", "sentence"),
    [
        (GRAPH, "The owl hunted."),
        (GRAPH, ["Up ::there", "owls", "hunt"]),
        (f"# ::snt The owl hunted.\n# ::alignments 9-1\n{GRAPH}", None),
        (penman.decode(f"# ::snt Ignored\n# ::tok well-fed owls hunt\n{GRAPH}"), None),
    ],
)
def test_the_marks_count_the_words_of_tok(graph, sentence):
    result = srllm.align(graph, sentence)
    metadata = penman.decode(result).metadata
    assert marks(result) == {"owl": 1, "hunt-01": 2}
    assert metadata["tok"].split()[1].startswith("owl")
    assert "alignments" not in metadata


def test_missing_and_unrelated_graphs_keep_their_place():
    with pytest.warns(srllm.SrllmWarning, match=r"graphs\[1\]: the graph has nothing in common"):
        missing, unrelated = srllm.align([None, GRAPH], ["Owls hunt.", "It rained."])
    assert (missing, marks(unrelated)) == (None, {})


@pytest.mark.parametrize(
    ("graphs", "sentences", "message"),
    [
        ([GRAPH], None, r"graphs\[0\]: the graph has no sentence.*`sentences`"),
        ([GRAPH[:-1]], ["Owls hunt."], r"graphs\[0\]"),
        ([GRAPH], [], "1 `graphs` and 0 `sentences`"),
        ([GRAPH], ["owl " * 2001], "over 2,000 words"),
    ],
)
def test_bad_arguments_are_named(graphs, sentences, message):
    with pytest.raises(srllm.InputError, match=message):
        srllm.align(graphs, sentences)

import itertools

import penman
import pytest

from srllm.jobs.simplify.guard import faults, misfit, repeats_itself

SOURCE = "Ida Rees, who never married, sold twelve paintings to the gallery in 1,990 crates."
SOUND = ["Ida Rees never married.", "She sold 12 paintings to the gallery.", "They were in 1990 crates."]


def edited(old, new):
    return [sentence.replace(old, new) for sentence in SOUND]


@pytest.mark.parametrize(
    ("sentences", "flags"),
    [
        (SOUND, set()),
        (edited("Ida Rees", "Rees"), set()),
        (edited("never married", "did not marry"), set()),
        (edited("paintings", "pictures"), set()),
        (edited("Ida Rees", "She"), {"name_lost"}),
        (edited("12", "some"), {"number_lost"}),
        (edited("12", "21"), {"number_lost", "content_invented"}),
        (edited("never ", ""), {"negation_dropped"}),
        (edited("the gallery", "the Tate gallery"), {"content_invented"}),
        ([*SOUND, "She waded in the shallow lake at dusk."], {"content_invented"}),
        (["Ida Rees never had twelve in 1,990."], {"content_lost"}),
    ],
)
def test_a_lost_or_invented_fact_is_found_and_a_rewording_is_not(sentences, flags):
    assert set(faults(SOURCE, sentences)) == flags


@pytest.mark.parametrize(
    ("source", "sentences", "flags"),
    [
        ("The owl hunts and the vole hides.", ["The owl hunts.", "The vole does not hide."], {"negation_added"}),
        (
            "The owl did not hunt and the vole did not hide.",
            ["The owl did not hunt.", "The vole hid."],
            {"negation_dropped"},
        ),
        ("The owl not only hunts but also sings.", ["The owl hunts.", "It also sings."], set()),
        ("The owl was unable to hunt.", ["The owl was not able to hunt."], set()),
        ("Swindon grew , and it was n't quiet .", ["Swindon grew.", "It wasn't quiet."], set()),
    ],
)
def test_negations_are_counted(source, sentences, flags):
    assert set(faults(source, sentences)) == flags


def test_repetition():
    assert not repeats_itself(SOUND, SOURCE)
    assert repeats_itself([*SOUND, SOUND[0]], SOURCE)
    assert repeats_itself(["She sold the art of the art of the art of the art."], SOURCE)


def test_a_parser_s_graphs_fit_their_sentences_and_no_others(shared):
    with (shared / "data/bamboo-silver/para.amr").open(encoding="utf-8") as lines:
        trees = list(itertools.islice(penman.iterparse(lines), 100))
    assert not any(misfit(tree, tree.metadata["snt"]) for tree in trees)
    assert sum(bool(misfit(tree, other.metadata["snt"])) for tree, other in zip(trees, trees[50:], strict=False)) > 45

from tests.support.cards import check_examples


def test_the_guide_s_examples_run():
    check_examples("docs/guides/coreference.md")

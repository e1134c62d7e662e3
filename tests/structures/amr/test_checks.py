from srllm.structures.amr.codec import check_amr, read_amr, write_amr


def test_repeats_and_loops_go_but_a_definition_stays():
    checked = check_amr(read_amr("(h / hunt-01 :polarity - :ARG0 o :ARG0 (o / owl :mod o) :polarity -~e.2 :ARG1 o)"))
    assert write_amr(checked.graph, one_line=True) == "(h / hunt-01 :polarity - :ARG0 (o / owl) :ARG1 o)"
    assert [finding.rule for finding in checked.findings] == ["repeated-relation", "self-loop", "repeated-relation"]

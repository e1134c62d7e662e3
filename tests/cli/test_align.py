GRAPH = "(h / hunt-01 :ARG0 (o / owl))"
MARKED = "# ::snt Owls hunt.\n# ::tok Owls hunt .\n(h / hunt-01~e.1\n      :ARG0 (o / owl~e.0))\n\n"


def test_a_failed_parse_keeps_its_place(cli, tmp_path):
    (file := tmp_path / "graphs.amr").write_text(f"# ::snt Oh\n(())\n\n# ::snt Owls hunt.\n{GRAPH}\n")
    outcome = cli("align", file)
    assert (outcome.status, outcome.out) == (0, f"# ::snt Oh\n(())\n\n{MARKED}")
    assert "aligned 1 of 2 graphs" in outcome.err


def test_sentences_come_from_a_file_where_the_graphs_have_none(cli, tmp_path):
    (file := tmp_path / "graphs.amr").write_text(GRAPH)
    (texts := tmp_path / "texts.txt").write_text("Owls hunt.\r\n\r\n", encoding="utf-8-sig")
    assert cli("align", file, "--sentences", texts).out == MARKED
    assert f"{file}:1: the graph has no sentence" in cli("align", file).err
    texts.write_text("Owls hunt.\nFoxes too.\n")
    outcome = cli("align", file, "--sentences", texts)
    assert (outcome.status, outcome.out) == (2, "")
    assert "2 lines for 1 graphs" in outcome.err

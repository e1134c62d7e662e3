import json

import pytest

from srllm.core.errors import InputError
from srllm.structures.amr.codec import read_amr, repair_amr
from srllm.structures.camr.reader import HEADER, read_camr
from srllm.structures.graph_files import GraphFormat, read_items, recognise

OWL, FOX = "(o / owl)", "(f / fox)"
TALL = "(o / owl\n  :mod (s / snowy))"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "graphs").write_text(text, encoding="utf-8")
        return tmp_path / "graphs"

    return save


def roots(items):
    return "".join(graph.node[0] if (graph := repair_amr(item).graph) else "-" for item in items)


@pytest.mark.parametrize(
    ("text", "expected", "found"),
    [
        (f"{OWL}\n{FOX}\n\n{OWL}\n", None, "of-o"),
        (f"{OWL}\n{FOX}\n\n", 3, "of-"),
        (f"{OWL}\n{FOX}\n\n \n", None, "of"),
        (f"(o / owl :mod (\nNo idea, sorry.\n{FOX}))\n", None, "o-f"),
        (f"(o / owl :mod\n{FOX}\n", None, "of"),
        (f"{OWL}\n\n{FOX}\n", None, "of"),
        (f"{OWL}\n\n{FOX}\n", 3, "o-f"),
        (f"{OWL}\n\n\n\n{FOX}\n\n", 3, "o-f"),
        (f"{TALL}\n\n\n\n{FOX}\n", None, "of"),
        (f"{TALL}\n{TALL}\n{FOX}", None, "oof"),
        (f"{TALL[:-2]}\n\n{FOX})\n\n{TALL}", None, "ofo"),
        (f"(o / owl\n\n  :mod\n(s / snowy))\n\n{TALL}", None, "oo"),
        (f"{TALL}\n\nNo idea, sorry.\n\n{FOX}", None, "o-f"),
        (f"{TALL}\n\nHope that helps.\n\n{FOX}", 2, "of"),
        (f"Here it is:\n\n```\n{TALL}\n```\n\nEnjoy.\n\nAnd this:\n```amr\n{FOX}\n```\n", None, "of"),
        (f"```\n{TALL}\n```\n```\n{FOX}\n```\n", None, "of"),
        (f"```\n{TALL}\n\n```\n{FOX}\n```\n", 2, "of"),
        (f"# A corpus\n\n# ::id 1\n\n{OWL}\n\n# ::id 2\n\n# ::id 3\n# ::id 4\n{FOX}\n# ::id 5\n", None, "o--f-"),
        (f"# ::id 1\nWell.\n\n{OWL}\n\nOr else\n\n{FOX}\n\n# ::id 2\n{FOX}", None, "of"),
        (f"# ::snt An owl.\n{OWL}\n\n# ::snt A hare.\n\n# ::snt A fox.\n{FOX}", None, "o-f"),
        (f'{{"amr": "{OWL}"}}\n{{"amr": null}}\n{{"amr": "(f / fo\n{{"amr": "{OWL}"}}', None, "o-fo"),
        (f"# ::tok An owl\n{OWL}\n\n# ::tok A hare\n\n# ::tok A fox\n{FOX}", None, "o-f"),
        (f"# ::id 1\n{OWL}\n\n()\n\n# ::id 3\n()\n\n{FOX}", None, "o--f"),
        (f"<think>\n{FOX}\n\nOr not.\n</think>\n{OWL}\n<think>\n\n</think>\n\n{FOX}\n", None, "of"),
        (f"<think>\nPerhaps {FOX}, or\n<think>\nEasy.\n</think>\n\n{OWL}\n", None, "-o"),
        (f'{{"error": "busy"}}\n{{"amr": "{OWL}"}}\n{{}}', None, "-o-"),
        (f'# run 4\n{{"amr": "{OWL}"}}\n# {{"amr": "{OWL}"}},\n{{"amr": null}}', None, "o-"),
        (json.dumps([OWL, None, TALL], indent=1), None, "o-o"),
        (f"A report\n\namr\n{OWL}\n", None, "o"),
        (f'{{"amr": "{OWL}"}},\n{{"amr": null}},\n', None, "o-"),
        (f"amr\n{OWL}\n{FOX}\n", None, "of"),
        (f'amr\n"{TALL}"\n{FOX}\n', None, "of"),
        (f"a\t{OWL}\nb\t\n\nc\tA fox.\t{FOX}\n", None, "o-f"),
        (json.dumps([{"amr": OWL}, {"error": "busy"}]), None, "o-"),
        (json.dumps([{"Graph": OWL}, {"Graph": FOX}], indent=1), None, "of"),
    ],
)
def test_a_broken_item_moves_no_other(saved, text, expected, found):
    assert roots(read_items(saved(text), expected)) == found


def test_an_error_names_the_line_of_the_file(saved):
    path = saved(f"# ::id a\n{OWL}\n\n# ::id b\n(f / fox\n# a note\n  :mod red fox) :x y)\n")
    with pytest.raises(InputError) as caught:
        [read_amr(item) for item in read_items(path)]
    assert (caught.value.path, caught.value.line) == (path, 7)


def test_tuples_need_neither_header_nor_blank_lines(saved):
    top = "\tx0\troot\t-\t:top\t-\t-\tx1\t猫\t-\n"
    items = list(read_items(saved(f"1{top}2{top}stray\n\n2{top}")))
    assert [(item.id, item.line) for item in items] == [("1", 1), ("2", 2), ("2", 5)]


def test_a_title_or_fence_round_tuples_is_passed_over_but_commas_are_refused(saved):
    rows = HEADER + "1\tx0\troot\t-\t:top\t-\t-\tx1\t猫\t-\n"
    assert [read_camr(item).root for item in read_items(saved(f"Results\n```tsv\n{rows}```\n"))] == ["x1"]
    with pytest.raises(InputError, match="with tabs"):
        read_items(saved(rows.replace("\t", ",")))


def test_any_space_may_follow_a_key(saved):
    (item,) = read_items(saved(f"# ::id\ta\n#\xa0::snt\xa0An\xa0owl\n{OWL}"))
    assert (item.id, item.tokens) == ("a", ("An", "owl"))


def test_json_rows_carry_ids_sentences_and_any_format(saved):
    rows = [
        {"id": 1, "tokens": ["猫"], "graph": [["1", "x0", "root", "-", ":top", "-", "-", "x1", "猫", "-"]]},
        {"id": "export_amr.1", "sentence": "x1_猫", "completion": [{"role": "assistant", "content": "(x1 / 猫)"}]},
        {"camr": "# ::id 1\n# ::snt 猫\n(x1 / 猫)"},
    ]
    assert {read_camr(item) for item in read_items(saved("\n".join(map(json.dumps, rows))))} == {
        read_camr(rows[2]["camr"])
    }


def test_a_row_without_a_graph_field_says_what_it_has(saved):
    with pytest.raises(InputError, match="found id, answer"):
        list(read_items(saved('{"id": 1, "answer": "(o / owl)"}')))


@pytest.mark.parametrize(
    ("text", "form"),
    [
        (TALL, GraphFormat("penman", "blocks")),
        ("(x1 / hunt-01 :ARG0 (x2 / owl))\n(x1 / fox)", GraphFormat("penman", "lines")),
        ('(x0 / 睡-01\n  :arg0 (x1 / name :op "花"))', GraphFormat("penman", "blocks")),
        ("(x2 / 睡-01 :arg0 (x1 / 猫))\n(x1 / 猫)", GraphFormat("linear", "lines")),
        ("# ::snt 猫 睡\n(x2 / 睡-01\n  :arg0 (x1 / 狗))", GraphFormat("linear", "blocks")),
        ("# ::snt 花猫 在 睡\n(x1 / 睡-01\n  :arg0 (x2 / 花猫))", GraphFormat("penman", "blocks")),
        ("(x2 / 睡-01\n  :arg0() (x1 / 猫))", GraphFormat("camr", "blocks")),
        ('{"graph": "(x2 / 睡-01 :arg0(x3/了) (x1 / 猫))"}', GraphFormat("camr", "jsonl")),
    ],
)
def test_recognition(saved, text, form):
    assert recognise(saved(text)) == form


@pytest.mark.parametrize(
    ("name", "notation", "count"),
    [
        ("camr-little-prince/blj_dev.txt", "camr", 145),
        ("camr-little-prince/blj_train.txt", "camr", 1274),
        ("camrp-samples/parsed_amr.txt", "tuples", 2),
        ("camrp-samples/gold_amr.txt", "tuples", 2),
        ("jamr-outputs/gold_dev.txt", "penman", 145),
        ("jamr-outputs/stage2-weights.iter1.decode_dev", "penman", 145),
    ],
)
def test_real_files(shared, name, notation, count):
    form = recognise(shared / "data" / name)
    graphs = [(read_camr if form.is_camr else read_amr)(item) for item in read_items(shared / "data" / name)]
    assert (form.notation, len(graphs)) == (notation, count)


def test_the_sentence_graphs_of_umr_documents(shared):
    paths = sorted((shared / "data/umr-chinese").glob("*.umr"))
    assert paths
    for path in paths:
        graphs = [repair_amr(item).graph for item in read_items(path)]
        assert all(graphs)
        assert len(graphs) == path.read_text(encoding="utf-8").count("# sentence level graph:")


def test_an_id_and_a_sentence_may_stand_before_a_tab(saved):
    items = read_items(saved(f"3\t{OWL}\n1\tA fox (red).\t{FOX}\n"))
    assert [(item.id, item.tokens, item.text) for item in items] == [("3", (), OWL), ("1", ("A", "fox", "(red)."), FOX)]


@pytest.mark.parametrize("row", ['7\t"{}"\t', '"7","{}"', '7;"{}"', '```\n7\t"{}"\n```'])
def test_a_row_without_a_header_as_a_spreadsheet_saves_it(saved, row):
    (item,) = read_items(saved(row.format('(n / name :op1 ""Al"")')))
    assert (item.id, item.text) == ("7", '(n / name :op1 "Al")')


@pytest.mark.parametrize(
    ("header", "sentence"),
    [
        ("# ::tok-pt A barca parte .\n# ::tok-en \n", "A barca parte ."),
        ("# ::tok-pt A barca parte .\n# ::tok-en The ferry leaves .\n", None),
        ("# ::snt_lang pt\n", None),
    ],
)
def test_a_sentence_under_another_key(saved, header, sentence):
    (item,) = read_items(saved(f"# ::id b.1\n{header}(p / partir-01)"))
    assert item.metadata.get("snt") == sentence


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("p1_r1_entity\n\t:root() s1_:arg0_x6 / 猫\n\t:pro() s2_x1 / 它\n", "coreference chains"),
        ("entity_1 :root(s1 :arg0(x6 / 猫)) :pro(s2 (x1 / 它))\n", "coreference chains"),
        ("(ROOT (S (NP (NNS Owls)) (VP (VBP hunt))))\n", "phrase structure trees"),
        ("( (S\n  (NP (NNS Owls))))\n", "phrase structure trees"),
        ("1\tOwls\towl\tNOUN\tNNS\t_\t2\tnsubj\t_\t_\n", "dependency trees"),
        ("instance(o, owl) ^\nmod(o, s)\n", "lists of triples"),
        (f"1\t{OWL}\t{FOX}\n", "two graphs a line"),
        (f"1,Owls.,{OWL},{FOX}\n2,Foxes.,{FOX},{OWL}\n", "two graphs a line"),
        (f"{OWL};{FOX}\n", "two graphs a line"),
        (f'id,parse\n1,"{TALL}"\n', "quoted cells"),
        (f"id,gold,predicted\n1,{OWL},{FOX}\n", "nothing says which column"),
        (f'1,"{TALL}"\n2,"{FOX}"\n', "no header"),
        ('{"id": "1", "framework": "ucca", "nodes": []}', "framework 'ucca'"),
    ],
)
def test_another_kind_of_file_is_refused_by_name(saved, text, kind):
    with pytest.raises(InputError, match=kind):
        list(read_items(saved(text)))

import pytest

from srllm.structures.camr.checks import load_lexicon
from srllm.structures.camr.reader import HEADER, read_camr, write_tuples
from srllm.structures.camr.writer import write_header, write_text
from srllm.structures.graph_files import read_items
from srllm.structures.items import read_tokens
from tests.support.camr_corpus import GRAPHS, write_camr_recipe, write_corpus
from tests.support.recipes import contents, record, rows_of

PARSED = [read_camr(graph, sentence.split()) for sentence, graph in GRAPHS.items()]
BROKEN = {"鸟 飞": "(x2 / 飞-01 :arg0 (x1 / 鸟))", "鱼 游": "(x2 / 游-01 :arg0 x7)"}
RAIN = {"下雨": "(x1 / 下雨-01)"}


@pytest.fixture
def build(cli, tmp_path):
    def run(*overrides, **corpora):
        return cli("build", write_camr_recipe(tmp_path, **corpora), *overrides)

    return run


def answers(tmp_path, split):
    return [row["completion"][0]["content"] for row in rows_of(tmp_path / "run", split)]


def report(tmp_path):
    return record(tmp_path / "run" / "dataset" / "srllm.json")["report"]["parse_camr"]


def card(tmp_path):
    return (tmp_path / "run" / "dataset" / "README.md").read_text(encoding="utf-8")


def test_a_row_is_an_instruction_a_numbered_sentence_and_a_linear_graph(build, tmp_path):
    assert build("data.instruction=解析").status == 0
    row = rows_of(tmp_path / "run", "train")[3]
    assert (row["id"], row["task"], row["structure"]) == ("4", "parse_camr", "none")
    assert [(message["role"], message["content"]) for message in row["prompt"] + row["completion"]] == [
        ("system", "解析"),
        ("user", "x1_船 x2_象 x3_叶子"),
        ("assistant", GRAPHS["船 象 叶子"]),
    ]


def test_graph_text_gives_the_same_rows(build, tmp_path):
    text = "\n".join(write_header(None, graph.tokens) + write_text(graph) + "\n" for graph in PARSED)
    (path := tmp_path / "text.txt").write_text(text, encoding="utf-8")
    assert build(f"data.files.train={path}").status == 0
    assert answers(tmp_path, "train") == list(GRAPHS.values())


def test_tuples_take_their_sentences_from_another_file(build, tmp_path):
    tuples, sentences = tmp_path / "tuples.txt", tmp_path / "sentences.txt"
    tuples.write_text(HEADER + "".join(write_tuples(one, str(at)) for at, one in enumerate(PARSED)), encoding="utf-8")
    sentences.write_text("".join(f"{at}\t{one}\n" for at, one in reversed(list(enumerate(GRAPHS)))), encoding="utf-8")
    refused = build(f"data.files.train={tuples}")
    assert refused.status == 2
    assert "tuples.txt:4: the graph has no sentence" in refused.err and "data.sentences" in refused.err
    assert build(f"data.files.train={tuples}", f"data.sentences.train={sentences}").status == 0
    assert rows_of(tmp_path / "run", "train")[0]["prompt"][1]["content"] == "x1_小猫 x2_在 x3_窗台 x4_上 x5_睡觉"
    assert answers(tmp_path, "train") == list(GRAPHS.values())


def test_a_broken_graph_is_named_by_its_line_and_the_earlier_dataset_stays(build, tmp_path):
    build()
    before = contents(tmp_path / "run")
    outcome = build(train=BROKEN)
    assert outcome.status == 2
    assert "train.txt:7: the variable x7 is not defined" in outcome.err and "data.broken: skip" in outcome.err
    assert contents(tmp_path / "run") == before


def test_broken_graphs_can_be_left_out_and_are_counted(build, tmp_path):
    outcome = build("data.broken=skip", train=BROKEN)
    assert "left 1 broken graph(s) out of train" in outcome.err
    assert answers(tmp_path, "train") == [BROKEN["鸟 飞"]]
    assert "Broken graphs left out of train: 1" in card(tmp_path)


@pytest.mark.parametrize(
    ("overrides", "train", "message"),
    [
        (["data.broken=skip"], {"a dog": "(d / dog)"}, "this is not CAMR"),
        ([], {}, "holds no graph"),
        (["data.files.train=nowhere.txt"], RAIN, "no such file"),
        (["data.validation_fraction=0.1"], RAIN, "too few training sentences"),
        (["data.sentences.validation=a.txt"], RAIN, "has no validation graphs"),
    ],
)
def test_an_unusable_corpus_is_explained(build, overrides, train, message):
    outcome = build(*overrides, train=train)
    assert outcome.status == 2
    assert message in outcome.err


def test_held_out_sentences_reach_neither_training_nor_the_lexicon(build, tmp_path):
    again = write_corpus(tmp_path / "again.txt")
    assert build("data.validation_fraction=0.34", f"data.files.train=[{tmp_path / 'train.txt'}, {again}]").status == 0
    train, held = answers(tmp_path, "train"), answers(tmp_path, "validation")
    assert (len(train), len(held), set(train) & set(held)) == (8, 4, set())
    rows = rows_of(tmp_path / "run", "train")
    assert len({row["id"] for row in rows}) == 8
    taught = {token for row in rows for token in read_tokens(row["prompt"][1]["content"])}
    assert set(load_lexicon(tmp_path / "run" / "dataset").concepts) <= taught


def test_test_sentences_seen_in_training_are_reported_however_they_are_tokenised(build, tmp_path):
    outcome = build(test=RAIN | {"船 象 叶 子": "(x1 / 船)"})
    assert "1 test sentence(s) also occur in training" in outcome.err
    assert report(tmp_path)["test_inputs_seen_in_training"] == 1


def test_a_cap_keeps_the_same_test_rows_under_any_seed(build, tmp_path):
    kept = []
    for seed in (1, 2):
        build("data.max_rows.test=2", f"seed={seed}")
        kept.append(answers(tmp_path, "test"))
    assert kept[0] == kept[1]
    assert (len(kept[0]), report(tmp_path)["over_the_cap"]) == (2, 4)


def test_the_card_states_source_and_licence(build, tmp_path):
    build("data.credit=Our class", "data.license=CC0")
    assert card(tmp_path).startswith("---\n")
    assert "- Source: Our class\n- Licence: CC0\n" in card(tmp_path)
    assert "must not be published" in card(tmp_path)


def test_every_little_prince_graph_survives_its_row(build, shared, tmp_path):
    corpus = shared / "data" / "camr-little-prince" / "blj_train.txt"
    assert build(f"data.files.train={corpus}").status == 0
    for item, row in zip(read_items(corpus), rows_of(tmp_path / "run", "train"), strict=True):
        gold, found = read_camr(item), read_camr(row["completion"][0]["content"], item.tokens)
        assert (found.root, set(found.nodes), set(found.edges)) == (gold.root, set(gold.nodes), set(gold.edges))

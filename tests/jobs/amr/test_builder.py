import datasets
import pytest

from srllm.jobs.amr.silver import Silver
from srllm.models.base import Reply
from srllm.parsing import parser
from tests.support.amr_corpus import GRAPHS, write_amr_recipe, write_corpus
from tests.support.recipes import record, rows_of
from tests.support.stand_in import Response, stand_in


def pairs(folder, split="train"):
    return [(row["prompt"][-1]["content"], row["completion"][0]["content"]) for row in rows_of(folder / "run", split)]


@pytest.mark.parametrize(
    ("data", "pair"),
    [
        ({}, ("Ida sings.", '( sing-01 :ARG0 ( person :name ( name :op1 "Ida")))')),
        ({"variables": True, "wiki": True}, ("Ida sings.", GRAPHS["Ida sings."])),
        ({"direction": "generate"}, ('( sing-01 :ARG0 ( person :name ( name :op1 "ENTITY1")))', "ENTITY1 sings.")),
        (
            {"direction": "generate", "mask_entities": False},
            ('( sing-01 :ARG0 ( person :name ( name :op1 "Ida")))', "Ida sings."),
        ),
    ],
)
def test_rows_in_each_direction(cli, tmp_path, data, pair):
    assert cli("build", write_amr_recipe(tmp_path, data)).status == 0
    assert pairs(tmp_path)[2] == pair
    loaded = datasets.load_dataset(str(tmp_path / "run/dataset"), cache_dir=tmp_path / "cache")
    assert loaded.num_rows == {"train": 4, "test": 4}


def test_an_article_s_tags_are_no_part_of_a_sentence(cli, tmp_path):
    corpus = write_corpus(tmp_path / "tags.amr", {'<i> Owls </i> < 3 <xref rid="a">hunt</xref>': "(o / owl)"})
    assert cli("build", write_amr_recipe(tmp_path, {"files": corpus})).status == 0
    assert pairs(tmp_path) == [("Owls < 3 hunt", "( owl)")]


def test_a_graph_without_a_sentence_is_refused_by_its_line_or_counted(cli, tmp_path):
    (tmp_path / "bare.amr").write_text("# ::tok An owl\n(o / owl)\n\n(v / vole)\n")
    recipe = write_amr_recipe(tmp_path, {"files": str(tmp_path / "bare.amr")})
    assert "bare.amr:4: the graph has no sentence" in cli("build", recipe).err
    assert cli("build", recipe, "data.broken=skip").status == 0
    assert pairs(tmp_path) == [("An owl", "( owl)")]
    assert "left out of train: 1" in (tmp_path / "run/dataset/README.md").read_text()


class FirstWord:
    """Parses a sentence into its first word, unless that is Mumble."""

    fingerprint = "first word"

    def generate(self, requests, decoding, on_reply):
        for position, request in enumerate(requests):
            word = request.messages[-1]["content"].split()[0].lower()
            on_reply(position, Reply("?" if word == "mumble" else f"( {word}"))


ARTICLE = "Birds\n\nWrens sing loudly. Mumble goes on. Wrens sing loudly.\nNo vole naps. Terns dive deep."


@pytest.fixture
def silver(monkeypatch):
    monkeypatch.setattr(parser, "open_model", lambda spec: FirstWord())
    return {"parser": {"model": "/home/someone/parser/model", "instruction": ""}}


@pytest.mark.parametrize("source", ["files", "dataset"])
def test_silver_pairs_join_the_training_rows_and_are_marked(cli, tmp_path, silver, source):
    (tmp_path / "wiki").mkdir()
    datasets.Dataset.from_dict({"text": [ARTICLE]}).to_parquet(tmp_path / "wiki/train.parquet")
    (tmp_path / "wiki.txt").write_text(ARTICLE)
    place = {"files": tmp_path / "wiki.txt", "dataset": tmp_path / "wiki"}[source]
    outcome = cli("build", write_amr_recipe(tmp_path, {"silver": silver | {source: str(place)}}))
    assert outcome.status == 0, outcome.err
    assert pairs(tmp_path)[4:] == [("Wrens sing loudly.", "( wrens)"), ("Terns dive deep.", "( terns)")]
    report = record(tmp_path / "run/dataset/srllm.json")["report"]["parse_amr"]["silver"]
    counts = {"pairs": 2, "not_parsed": 1, "not_sentences": 1, "repeated": 1, "held_out": 1, "failed": 0, "repaired": 2}
    assert report == counts | {"parser": "parser/model"}
    assert "Model-labelled" in (tmp_path / "run/dataset/README.md").read_text()


def test_a_silver_parser_s_name_does_not_say_whose_folder_it_is():
    assert Silver(files="wiki.txt", parser="/home/someone/parser").parser_name == "parser"
    assert Silver(files="wiki.txt", parser="owner/parser").parser_name == "owner/parser"


def test_silver_pairs_alone_can_be_split(cli, tmp_path, silver):
    (tmp_path / "wiki.txt").write_text(ARTICLE)
    data = {"files": {}, "silver": silver | {"files": str(tmp_path / "wiki.txt")}, "test_fraction": 0.3}
    assert cli("build", write_amr_recipe(tmp_path, data)).status == 0
    assert (len(pairs(tmp_path)), len(pairs(tmp_path, "test"))) == (2, 1)


def test_only_annotated_graphs_are_held_out_where_there_are_some(cli, tmp_path, silver):
    (tmp_path / "wiki.txt").write_text(" ".join(f"Wrens sing {number} songs." for number in range(40)))
    data = {"files": write_corpus(tmp_path / "gold.amr"), "test_fraction": 0.25, "validation_fraction": 0.25}
    data["silver"] = silver | {"files": str(tmp_path / "wiki.txt")}
    assert cli("build", write_amr_recipe(tmp_path, data)).status == 0
    held = [text for split in ("test", "validation") for text, _ in pairs(tmp_path, split)]
    assert (len(held), len(pairs(tmp_path))) == (2, 42) and set(held) <= set(GRAPHS)


@pytest.mark.parametrize(("answer", "is_provisional"), [(Response("{}", 500), True), ("No.", False)])
def test_only_a_failed_request_has_silver_pairs_built_again(cli, tmp_path, answer, is_provisional):
    (tmp_path / "wiki.txt").write_text(ARTICLE)
    with stand_in(
        lambda call: "(w / wren)" if call.text.startswith("Wrens") else answer if "Terns" in call.text else "No."
    ) as server:
        silver = {"files": str(tmp_path / "wiki.txt"), "parser": server.spec | {"retries": 0}}
        assert cli("build", write_amr_recipe(tmp_path, {"silver": silver})).status == 0
    assert record(tmp_path / "run/dataset/srllm.json")["provisional"] == is_provisional

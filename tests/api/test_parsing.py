import pickle
import re
from pathlib import Path

import pandas as pd
import penman
import pytest
from datasets import Dataset
from datasets.fingerprint import Hasher

import srllm
from tests.support.coref import STORY, save
from tests.support.stand_in import refusing, stand_in

CAT = "(x2 / 睡-01 :arg0 (x1 / 猫))"
REPLIES = {
    "Owls hunt.": "(h / hunt-01 :ARG0 (o / owl))",
    "Mice hide.": "(h / hide-01 :ARG0 (m / mice))",
    "x1_猫 x2_睡": CAT,
}


@pytest.fixture
def served():
    with stand_in(lambda call: REPLIES.get(call.text, "Sorry.")) as server:
        yield {"model": "m", "server": server.url}


@pytest.mark.parametrize("column", [list, iter, pd.Series, lambda texts: Dataset.from_dict({"t": texts})["t"]])
def test_failures_keep_their_places_and_are_warned_of_at_each_call(served, column):
    for _ in range(2):
        with pytest.warns(srllm.SrllmWarning, match=r"2 of 4 texts failed. texts\[1\]: the text is empty") as caught:
            found = srllm.parse(column(["Owls hunt.", None, "Bees", "Mice hide."]), **served)
        assert [graph and penman.decode(graph).metadata["snt"] for graph in found] == [
            "Owls hunt.",
            None,
            None,
            "Mice hide.",
        ]
        assert [warning.filename for warning in caught] == [__file__]


def test_alignments_come_with_their_tokens(served):
    graph = srllm.parse("Owls hunt.", alignments=True, **served)
    assert "# ::tok Owls hunt .\n" in graph and "hunt-01~e.1" in graph


def test_extra_fields_reach_the_server(cli, tmp_path):
    with stand_in(lambda call: "(o / owl)" if call.text == "Owls" else "An owl.") as server:
        srllm.parse("Owls", model="m", server=server.url, extra_body={"top_k": 3})
        flags = ("--model", "m", "--server", server.url, "--extra-body", '{"top_k": 5}')
        assert cli("generate", save(tmp_path, "in", "(o / owl)"), *flags).status == 0
    assert [call.body["top_k"] for call in server.calls] == [3, 5]


def test_the_command_gives_the_same_graph(served, cli, tmp_path):
    file = save(tmp_path, "in.txt", "Owls hunt.\n")
    printed = cli("parse", file, "--structure", "amr", "--model", "m", "--server", served["server"]).out
    assert printed == f"# ::id 1\n{srllm.parse('Owls hunt.', **served)}\n\n"


@pytest.mark.parametrize("batched", [False, True])
def test_a_parser_and_describe_work_in_a_map(served, batched):
    parser, rows = srllm.load_parser("amr", **served), Dataset.from_dict({"text": ["Owls hunt.", "Mice hide."]})
    parsed = rows.map(lambda row: {"amr": parser(row["text"])}, batched=batched)
    assert parsed.to_list() == rows.map(parser, batched=batched).to_list()
    described = parsed.map(lambda row: {"said": srllm.describe(row["amr"])}, batched=batched)
    assert "owl" in described[0]["said"].lower() and "mice" in described[1]["said"].lower()


def test_a_parser_is_hashed_by_its_weights_and_not_by_its_state(tmp_path):
    from tests.support.tiny import save_tiny_model

    parser = srllm.load_parser("fol", Path(save_tiny_model(tmp_path / "model")), max_new_tokens=2)
    before = Hasher.hash(parser)
    with pytest.warns(srllm.SrllmWarning, match="cut off"):
        assert parser(["Owls hunt."]) == [None]
    assert Hasher.hash(parser) == Hasher.hash(pickle.loads(pickle.dumps(parser))) == before
    save_tiny_model(tmp_path / "model", num_hidden_layers=1)
    assert Hasher.hash(srllm.load_parser("fol", tmp_path / "model", max_new_tokens=2)) != before


def test_chinese_is_given_as_text_or_as_tokens(served):
    assert srllm.parse(["猫 睡", ["猫", "睡"]], "camr", to="linear", **served) == [CAT, CAT]
    assert "# ::wid x1_猫 x2_睡\n" in srllm.parse("猫 睡", "camr", **served)


def test_a_document_is_given_as_text_or_as_a_path(cli, tmp_path):
    file = Path(save(tmp_path, "story.txt", STORY))
    assert srllm.parse([STORY, file], "coref") == [cli("parse", file, "--structure", "coref").out] * 2
    with pytest.raises(srllm.InputError, match=r"^texts\[1\]"):
        srllm.parse([STORY, "(x1 / 猫"], "coref")


def test_a_document_that_the_server_did_not_answer_is_no_document_without_chains():
    with (
        stand_in(refusing) as server,
        pytest.warns(srllm.SrllmWarning, match="refused"),
    ):
        assert srllm.parse([STORY], "coref", model="m", server=server.url) == [None]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a"], {"structure": "pts"}, "Did you mean 'pst'"),
        (["a"], {"structure": "camr"}, "Add `model`"),
        (["a"], {"structure": "pst", "grammar": False}, "`grammar` is only for `structure='camr'` or"),
        (["a"], {"structure": "coref", "window": 99}, "the rules take no `window`"),
        (["a"], {"server": "http://127.0.0.1/v1"}, "`server` needs the name of the model there. Add `model`"),
        (["a"], {"model": "m", "max_new_tokens": 0}, "`max_new_tokens`: Input should be greater than 0"),
        (["a"], {"model": object()}, "`model` takes a folder or a Hub id"),
        (["a"], {"max_tokens": 9}, "Did you mean 'max_new_tokens'"),
        (["a"], {"structure": "camr", "model": "m", "to": "json"}, "`to`: unknown format"),
        (pd.DataFrame({"text": ["a"]}), {}, "`texts` takes a list, and was given a whole DataFrame"),
        (["a", 7], {"structure": "coref"}, "must be a string, not int"),
    ],
)
def test_errors_name_the_argument(texts, options, message):
    with pytest.raises(srllm.InputError, match=re.escape(message)) as caught:
        srllm.parse(texts[::-1], **options)
    assert "--" not in str(caught.value)

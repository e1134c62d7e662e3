import json

import pytest
import torch
import transformers

from srllm.core.errors import InputError, ModelError
from srllm.models.amrlib import graph_text, serialised
from srllm.models.config import LocalSpec
from srllm.models.seq2seq import Seq2SeqModel
from srllm.parsing.generator import Generator, GeneratorConfig
from srllm.parsing.parser import Parser, ParserConfig
from srllm.structures.amr.codec import read_amr, repair_amr
from tests.support.amrbart import asking, save_config, save_made_up_vocabulary

SENTENCE = "No owl sees its owl."
GRAPH = "(z0 / see-01 :polarity - :ARG0 (z1 / owl) :ARG1 (z2 / owl :poss z1))"
#: What amrlib 0.8.1 trains a parser to write, and gives a generator to read.
SERIAL = "( see-01 :polarity - :ARG0 ( owl_0 ) :ARG1 ( owl_1 :poss owl_0 ) )"
CORPUS_STYLE = "(s / see-01 :polarity - :ARG0 (o / owl) :ARG1 (o2 / owl :poss o))"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A tiny BART that knows the one pair in both directions, and the folder of its tokenizer."""
    folder = tmp_path_factory.mktemp("base")
    _, config = save_config(folder, save_made_up_vocabulary(folder, without=["Ġ<pointer:0>"]))
    (folder / "tokenizer_config.json").unlink()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer([SENTENCE, CORPUS_STYLE], padding=True, return_tensors="pt")
    labels = tokenizer([f"{SERIAL}</s>", f"<s>{SENTENCE}</s>"], add_special_tokens=False, padding=True)["input_ids"]
    torch.manual_seed(0)
    network = transformers.BartForConditionalGeneration(config)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.01, betas=(0.9, 0.95))
    for _ in range(120):
        network(**inputs, labels=torch.tensor(labels)).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    return network, str(folder)


def saved(trained, folder, key, tokenizer=None, **meta):
    network, base = trained
    network.config.task_specific_params = {key: {"model_name_or_path": tokenizer or base}}
    network.save_pretrained(folder)
    if meta:
        (folder / "amrlib_meta.json").write_text(json.dumps(meta))
    return str(folder)


@pytest.mark.parametrize(
    ("written", "graph"),
    [
        (SERIAL, GRAPH),
        ('( name :op1 "A (b_1)" :op2 2.5 :mode imperative )', '(z0 / name :op1 "A (b_1)" :op2 2.5 :mode imperative)'),
    ],
)
def test_graphs_are_spelt_and_read_as_in_amrlib(written, graph):
    assert read_amr(graph_text(written)) == read_amr(graph)
    assert serialised(read_amr(graph)) == written


def test_a_node_is_spelt_out_where_it_is_first_mentioned():
    assert serialised(read_amr("(s / see-01 :ARG0 o :ARG1 (o / owl))")) == "( see-01 :ARG0 ( owl ) :ARG1 owl )"


def test_a_missing_bracket_is_mended_and_counted():
    reading = repair_amr(graph_text("( see-01 :ARG0 owl :mod ( old ) ) )"))
    assert reading.graph == read_amr("(z0 / see-01 :ARG0 (z1 / owl :mod (z2 / old)))")
    assert reading.repairs


def test_a_parser_s_folder_gives_graphs_and_formulas(trained, tmp_path):
    config = ParserConfig(model=saved(trained, tmp_path, "parse_amr"))
    assert Parser("amr", config).parse([SENTENCE])[0].structure == GRAPH
    assert Parser("fol", config).parse([SENTENCE])[0].structure.startswith("¬∃e1 ∃x1 ∃x2 (See-01(e1)")
    with pytest.raises(InputError, match="one of amrlib's parsers"):
        Generator(GeneratorConfig(model=str(tmp_path)))


def test_a_generator_s_folder_gives_sentences(trained, tmp_path):
    folder = saved(trained, tmp_path, "translation_amr_to_text")
    form = Seq2SeqModel(LocalSpec(model_name_or_path=folder)).format
    assert form.prompt_ids([asking(GRAPH)]) == [form.tokenizer(CORPUS_STYLE)["input_ids"]]
    assert Generator(GeneratorConfig(model=folder)).realise([read_amr(GRAPH)])[0].text == SENTENCE
    with pytest.raises(InputError, match="one of amrlib's generators"):
        Parser("amr", ParserConfig(model=folder))


def test_a_release_is_tried_first_unless_an_instruction_claims_it(trained, tmp_path):
    """The key is that of amrlib's first parser."""
    folder = saved(trained, tmp_path, "translation_amr_to_text", model_type="stog")
    with pytest.raises(ModelError, match="gives nonsense"):
        Parser("amr", ParserConfig(model=folder)).parse([SENTENCE])
    assert Parser("amr", ParserConfig(model=folder, instruction="")).parse([SENTENCE])[0].structure == GRAPH


def test_a_tokenizer_that_cannot_be_had_is_named(trained, tmp_path):
    folder = saved(trained, tmp_path, "parse_amr", tokenizer=str(tmp_path / "gone"))
    with pytest.raises(ModelError, match=r"needs the tokenizer of .*gone"):
        Parser("amr", ParserConfig(model=folder))

import json
import re

import pytest
import torch
import transformers

from srllm.models.base import Decoding, Request
from srllm.models.config import LocalSpec
from srllm.models.loading import open_local
from srllm.parsing.generator import Generator, GeneratorConfig, Realisation
from srllm.structures.amr.codec import read_amr
from srllm.training.seq2seq import add_symbols, grow_embeddings
from tests.support.amr_corpus import GRAPHS, write_amr_recipe, write_corpus
from tests.support.amrbart import save_made_up_vocabulary, save_trained_bart
from tests.support.recipes import record
from tests.support.tiny import save_tiny_t5

LEARNS = {"max_steps": 90, "learning_rate": 0.01, "logging_steps": 45, "save_strategy": "no"}
SHORT = {"baseline": False, "decoding": {"max_new_tokens": 60}}


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    return save_tiny_t5(
        tmp_path_factory.mktemp("t5"), re.findall(r"\w{2,}", f"{GRAPHS} ENTITY1 Parse into Say this AMR in English")
    )


def score(folder, metric):
    return record(folder / "run/results.json")["scores"][-1]["metrics"][metric]["score"]


def test_a_parser_learns_its_graphs_and_then_parses_from_the_shell(cli, tmp_path, t5):
    outcome = cli("run", write_amr_recipe(tmp_path, model=t5, train=LEARNS, eval=SHORT))
    assert outcome.status == 0, outcome.err
    assert score(tmp_path, "f1") == 1
    (tmp_path / "texts.txt").write_text("Cats try to fly.\n")
    parsed = cli("parse", tmp_path / "texts.txt", "--structure", "amr", "--model", tmp_path / "run/model", "--json")
    assert json.loads(parsed.out)["amr"] == "(z1 / try-01 :ARG0 (z2 / cat) :ARG1 (z3 / fly-01 :ARG0 z2))"


def test_a_generator_learns_with_masks_and_then_says_a_name_it_never_saw(cli, tmp_path, t5):
    outcome = cli("run", write_amr_recipe(tmp_path, {"direction": "generate"}, model=t5, train=LEARNS, eval=SHORT))
    assert outcome.status == 0, outcome.err
    assert score(tmp_path, "bleu") == pytest.approx(1)
    graph = read_amr('(s / sing-01 :ARG0 (p / person :name (n / name :op1 "Åse" :op2 "Lind")))')
    generator = Generator(GeneratorConfig(model=str(tmp_path / "run/model")))
    assert generator.realise([graph]) == [Realisation("Åse Lind sings.")]


def test_amrbart_is_tuned_in_its_own_form_and_stays_amrbart(cli, tmp_path):
    (folder := tmp_path / "bart").mkdir()
    bart = save_trained_bart(folder, save_made_up_vocabulary(folder), steps=1)
    recipe = write_amr_recipe(tmp_path, model=bart, train=LEARNS, eval=SHORT)
    assert "AMRBART trains only on" in cli("run", recipe).err
    assert cli("run", recipe, "data.variables=true", "train.max_steps=150", "train.learning_rate=0.003").status == 0
    assert score(tmp_path, "f1") == 1


def test_an_adapter_trains_without_new_tokens(cli, tmp_path, t5):
    model = {"model_name_or_path": t5, "use_peft": True, "lora_target_modules": ["q", "v"]}
    recipe = write_amr_recipe(tmp_path, model=model, train={"max_steps": 2}, eval=SHORT)
    assert cli("run", recipe).status == 0
    assert record(tmp_path / "run/model/adapter_config.json")["task_type"] == "SEQ_2_SEQ_LM"
    assert " :ARG0" not in transformers.AutoTokenizer.from_pretrained(tmp_path / "run/model").get_vocab()


def test_a_causal_model_trains_on_the_same_rows(cli, tmp_path, tiny):
    recipe = write_amr_recipe(tmp_path, model=tiny(), train={"max_steps": 1}, eval={"decoding": {"max_new_tokens": 2}})
    assert cli("run", recipe).status == 0
    assert record(tmp_path / "run/results.json")["scores"][-1]["faults"]["cut_off"] == 4


def test_new_tokens_leave_what_the_model_knew_as_it_was(t5):
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(t5)
    tokenizer = transformers.AutoTokenizer.from_pretrained(t5)
    inputs = tokenizer("owl", text_target="vole", return_tensors="pt")
    before = network(**inputs).logits
    grow_embeddings(network, add_symbols(tokenizer, [":ARG1", ":ARG1-of"]))
    assert torch.allclose(network(**inputs).logits[..., :-2], before, atol=1e-6)
    ids = tokenizer("( a :ARG1-of ( b) :ARG1 c)")["input_ids"]
    assert tokenizer.convert_ids_to_tokens(ids).count(" :ARG1-of") == 1
    assert tokenizer.decode(ids, skip_special_tokens=True) == "( a :ARG1-of ( b) :ARG1 c)"


def test_answers_that_the_tokenizer_cannot_spell_are_refused_or_counted(cli, tmp_path, t5):
    corpus = write_corpus(tmp_path / "odd.amr", {"An owl.": "(o / owl)", "Less.": '(s / sign :value "<")'})
    recipe = write_amr_recipe(tmp_path, {"files": corpus}, model=t5, train={"max_steps": 1})
    refused = cli("train", recipe)
    assert (refused.status, "cannot spell '<' in the answer to 2 of parse_amr" in refused.err) == (2, True)
    assert cli("train", recipe, "unspellable=skip").status == 0
    training = record(tmp_path / "run/model/srllm.json")["training"]
    assert (training["rows"], training["unspellable"]) == ({"train": 1}, {"train": 1})


def test_a_prompt_that_the_tokenizer_cannot_spell_is_reported(cli, tmp_path, t5):
    corpus = write_corpus(tmp_path / "odd.amr", {"An owl.": "(o / owl)", "A 猫.": "(c / cat)"})
    outcome = cli("train", write_amr_recipe(tmp_path, {"files": corpus}, model=t5, train={"max_steps": 1}))
    assert (outcome.status, "1 of 2 prompts have characters" in outcome.err) == (0, True)


def test_each_trainer_refuses_the_other_s_keys(cli, tmp_path, t5, tiny):
    recipe = write_amr_recipe(tmp_path, model=t5, train={"packing": True})
    assert "train.packing: is not a key of Seq2SeqTrainingArguments" in cli("train", recipe).err
    recipe = write_amr_recipe(tmp_path, model=tiny(), train={"predict_with_generate": True})
    assert "train.predict_with_generate: is not a key of SFTConfig" in cli("train", recipe).err


@pytest.mark.parametrize("settings", [{}, {"num_beams": 2}, {"temperature": 1.0}])
def test_a_reply_does_not_depend_on_its_batch(t5, settings):
    requests = [Request([{"role": "user", "content": text}]) for text in ("a", "a long one", "middle")]
    model, decoding = open_local(LocalSpec(model_name_or_path=t5)), Decoding(max_new_tokens=5, **settings)
    together = model.generate(requests, decoding)
    assert together == [model.generate([request], decoding)[0] for request in requests]
    assert len({reply.prompt_tokens for reply in together}) == 3

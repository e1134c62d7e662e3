import json
import random
import re

import pytest
import transformers

from srllm.core.errors import InputError, ModelError
from srllm.models.amrbart import AmrBartFormat, is_amrbart
from srllm.models.checkpoint import Checkpoint, find_checkpoint
from srllm.structures.amr.codec import repair_amr
from tests.support.amrbart import PAIRS, asking, save_config, save_made_up_vocabulary

PARSE, WRITE = asking("Owls hunt."), asking("(o / owl)")


@pytest.fixture(scope="module")
def form(tmp_path_factory):
    folder = tmp_path_factory.mktemp("amrbart")
    return AmrBartFormat(*save_config(folder, save_made_up_vocabulary(folder)))


def pieces(form, ids):
    return " ".join(form.tokenizer.convert_ids_to_tokens(ids))


def ids_of(form, written):
    vocabulary = form.tokenizer.get_vocab()
    return [vocabulary[piece] for piece in written.split()]


def output(form, line):
    """The ids of a line of words, as a model might write it. A word that has no entry is spelt letter by letter."""
    vocabulary = form.tokenizer.get_vocab()
    return ids_of(form, " ".join(f"Ġ{w}" if f"Ġ{w}" in vocabulary else " ".join(f"Ġ{w}") for w in line.split()))


def test_a_sentence_is_parsed(form):
    assert pieces(form, *form.prompt_ids([asking(" Hi  O.\n")])) == "<s> Ġ H i Ġ O . </s> <AMR> <mask> </AMR>"
    assert pieces(form, form.target_ids(PARSE, "(o / ox)")) == "Ġ( Ġ<pointer:0> Ġ o x Ġ) </AMR>"
    assert pieces(form, form.start_and_stop(PARSE)) == "<AMR> </AMR>"


def test_a_graph_is_put_into_words(form):
    assert (
        pieces(form, *form.prompt_ids([asking("(o / ox)")])) == "<s> <mask> </s> <AMR> Ġ( Ġ<pointer:0> Ġ o x Ġ) </AMR>"
    )
    assert pieces(form, form.target_ids(WRITE, "Ox.")) == "Ġ O x . </s>"
    assert pieces(form, form.start_and_stop(WRITE)) == "</s> </s>"


@pytest.mark.parametrize("text", ["(n/a)", "(1 / 2) cup of rice", "(and / or) is vague (often)", "# 1 is best", ""])
def test_prose_in_brackets_is_not_a_graph(form, text):
    assert form.start_and_stop(asking(text)) == form.start_and_stop(PARSE)


def test_metadata_layout_marks_and_the_system_message_change_nothing(form):
    dressed = "# ::id 1\n# ::snt It wants.\n(w/want-01~e.1\n   :ARG0~e.0 (i / it)\n   :ARG1 i~e.0)"
    prompts = [[{"role": "system", "content": "Write."}, *asking(dressed)]]
    assert form.prompt_ids(prompts) == form.prompt_ids([asking("(z7 / want-01 :ARG0 (z3 / it) :ARG1 z3)")])


@pytest.mark.parametrize("prompt", [[*PARSE, {"role": "assistant", "content": "(h / hunt-01)"}, *PARSE], []])
def test_examples_and_dialogue_are_refused(form, prompt):
    with pytest.raises(ModelError, match="one user message"):
        form.prompt_ids([prompt])


def test_a_sentence_that_opens_like_a_graph_is_parsed_and_stops_no_other(form):
    odd = asking("(see / above :note) it rained")
    ids, other = form.prompt_ids([odd, WRITE])
    assert pieces(form, ids).endswith("e d </s> <AMR> <mask> </AMR>")
    assert (form.start_and_stop(odd), [other]) == (form.start_and_stop(PARSE), form.prompt_ids([WRITE]))


def test_a_broken_graph_is_no_training_target(form):
    with pytest.raises(InputError, match="brackets open"):
        form.target_ids(PARSE, "(w / want-01 :ARG0 (o / owl)")


def test_text_cannot_spell_a_control_token(form):
    text = "Type </s> or <mask> or <AMR> in Zürich ."
    ids = form.target_ids(WRITE, text)
    assert form.text(WRITE, ids) == text
    assert len(ids) == len(text.encode()) + 2


def test_pointers_count_definitions_and_may_come_before_them(form):
    ids = form.target_ids(PARSE, "(w / want-01 :ARG0 i :ARG1 (s / sleep-01 :ARG0 (i / i)))")
    assert form.text(PARSE, ids) == "(z0 / want-01 :ARG0 z2 :ARG1 (z1 / sleep-01 :ARG0 (z2 / i)))"


@pytest.mark.parametrize(
    ("branch", "expected"),
    [
        (":ARG0-of -", "Ġ:ARG0 -of Ġ -"),
        (":consist-of -", "Ġ:consist-of Ġ -"),
        (":op6 -", "Ġ: Ġ o p 6 Ġ -"),
        (":ab-of -", "Ġ: Ġ a b -of Ġ -"),
        (":mod go-01", "Ġ:mod Ġ g o -01"),
        (":mod go-30", "Ġ:mod Ġ g o - 3 0"),
        (":mod f-16s", "Ġ:mod Ġ f - 1 6 s"),
        (':op1 "a b"', "Ġ:op1 Ġ<lit> Ġ a Ġ b Ġ</lit>"),
        (':wiki "a_b"', "Ġ:wiki Ġ<lit> Ġ a Ġ b Ġ</lit>"),
        (r':op1 "( \" :"', 'Ġ:op1 Ġ<lit> Ġ( Ġ " Ġ: Ġ</lit>'),
        (':op1 "é"', "Ġ:op1 Ġ<lit> Ġ Ã © Ġ</lit>"),
        (':op1 ""', "Ġ:op1 Ġ<lit> Ġ Ġ</lit>"),
    ],
)
def test_each_kind_of_word_has_its_pieces_and_comes_back(form, branch, expected):
    graph = f"(z0 / want-01 {branch})"
    ids = form.target_ids(PARSE, graph)
    assert pieces(form, ids[3:-2]) == expected
    assert form.text(PARSE, ids) == graph


def test_a_graph_with_more_nodes_than_pointers_loses_none(form):
    graph = "(z0 / and " + " ".join(f":op{n} (z{n} / owl)" for n in range(1, 13)) + " :mod z12)"
    assert form.text(PARSE, form.target_ids(PARSE, graph)) == graph


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("<s> Ġ( Ġ<pointer:0> Ġwant-01 </s> Ġ) </AMR> Ġ( <pad>", "(z0 / want-01)"),
        ("Ġ( Ġ<pointer:0> o x Ġ:ARG0 - Ġ:op1 0 Ġ 5 Ġ)", "(z0 / ox :ARG0 - :op10 5)"),
        ("Ġ( Ġ<pointer:0> <unk> Ġ)", "(z0 / <unk>)"),
        ('Ġ( Ġ<pointer:0> Ġ a Ġ:op1 Ġ " b Ġ c " Ġ)', '(z0 / a :op1 "b c")'),
        ("</AMR>", ""),
    ],
)
def test_stray_and_unspaced_pieces_are_read(form, written, text):
    assert form.text(PARSE, ids_of(form, written)) == text


@pytest.mark.parametrize(
    ("line", "kind", "nodes"),
    [
        ("( <pointer:0> want-01 :ARG0 ( <pointer:1> owl", "cut-off", 2),
        ("( <pointer:0> want-01 :ARG0 <pointer:1> owl ) )", "bracket", 2),
        ("<pointer:0> want-01 :ARG0 ( <pointer:1> owl ) )", "bracket", 2),
        ("( <pointer:0> want-01 ) )", "bracket", 1),
        ("( <pointer:0> want-01 :ARG0 <pointer:4> )", "undefined-variable", 1),
        ("( <pointer:0> want-01 :ARG0 ( <pointer:0> owl ) )", "redefined-variable", 2),
        ("( <pointer:0> want-01 :ARG0 ( <pointer:1> ) )", "missing-concept", 1),
        ("( <pointer:0> want-01 :ARG0 )", "missing-target", 1),
        ("( <pointer:0> name :op1 <lit> Ann :mod ( <pointer:1> name :op1 <lit> Bo </lit> ) )", "quote", 2),
    ],
)
def test_a_fault_is_left_for_the_reader_to_mend_and_count(form, line, kind, nodes):
    reading = repair_amr(form.text(PARSE, output(form, line)))
    assert [repair.kind for repair in reading.repairs] == [kind]
    assert len(reading.graph.nodes()) == nodes


def test_output_that_is_no_graph_does_not_become_one(form):
    assert repair_amr(form.text(PARSE, output(form, "owls hunt"))).graph is None


def test_any_ids_give_one_line(form):
    rng, size = random.Random(0), len(form.tokenizer)
    for _ in range(300):
        ids = [rng.randrange(rng.choice([0, size - 26]), size - 1) for _ in range(30)]
        assert len(form.text(PARSE, ids).splitlines()) == 1


@pytest.mark.parametrize("merges_as_text", [False, True])
def test_a_saved_tokenizer_is_amrbart_s_again(form, tmp_path, merges_as_text):
    form.tokenizer.save_pretrained(tmp_path)
    if merges_as_text:
        saved = json.loads((tmp_path / "tokenizer.json").read_text(encoding="utf-8"))
        saved["model"]["merges"] = [" ".join(pair) for pair in saved["model"]["merges"]]
        (tmp_path / "tokenizer.json").write_text(json.dumps(saved))
    found = save_config(tmp_path, len(form.tokenizer))
    prompts = [asking(text) for pair in PAIRS.items() for text in pair]
    assert is_amrbart(*found)
    assert AmrBartFormat(*found).prompt_ids(prompts) == form.prompt_ids(prompts)


def test_entries_may_be_in_added_tokens(form, tmp_path):
    size = save_made_up_vocabulary(tmp_path, without=["<AMR>", "</AMR>"])
    (tmp_path / "added_tokens.json").write_text(json.dumps({"<AMR>": size, "</AMR>": size + 1}))
    assert AmrBartFormat(*save_config(tmp_path, size + 2)).prompt_ids([WRITE]) == form.prompt_ids([WRITE])


def test_an_adapter_has_the_vocabulary_of_its_base(tmp_path):
    base, config = save_config(tmp_path, save_made_up_vocabulary(tmp_path))
    (tmp_path / "lora").mkdir()
    (tmp_path / "lora/adapter_config.json").write_text(json.dumps({"base_model_name_or_path": base.name}))
    assert is_amrbart(find_checkpoint(str(tmp_path / "lora")), config)


def test_other_models_are_not_amrbart_whatever_their_name(tmp_path):
    (folder := tmp_path / "AMRBART-large-v2").mkdir()
    assert not is_amrbart(*save_config(folder, save_made_up_vocabulary(folder, without=["Ġ<pointer:0>"])))
    assert not is_amrbart(Checkpoint(str(folder), None, "", False), transformers.T5Config(vocab_size=53_228))


@pytest.mark.parametrize(
    ("without", "embeddings", "problem"),
    [
        (["<AMR>"], None, "no vocabulary with <AMR>"),
        (["Ġ<pointer:0>", "<AMR>"], 53_228, "no vocabulary with <AMR>"),
        ([], 53_228, "do not number its 53,228 embeddings"),
        (["Ġ("], None, "belong to another vocabulary"),
    ],
)
def test_a_vocabulary_that_does_not_fit_is_refused(tmp_path, without, embeddings, problem):
    size = save_made_up_vocabulary(tmp_path, without)
    with pytest.raises(ModelError, match=re.escape(problem)):
        is_amrbart(*save_config(tmp_path, embeddings or size))


@pytest.mark.parametrize(("embeddings", "problem"), [(53_844, "before v2"), (53_228, "vocab.json and merges.txt")])
def test_weights_without_a_vocabulary_are_known_by_their_size(tmp_path, embeddings, problem):
    with pytest.raises(ModelError, match=problem):
        is_amrbart(*save_config(tmp_path, embeddings))


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("vocab.json", '{"<s>": 0, "', "damaged"),
        ("vocab.json", "[1]", "damaged"),
        ("merges.txt", "a b c\n", "damaged"),
        ("merges.txt", "", "merges of .* are missing"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, name, content, problem):
    found = save_config(tmp_path, save_made_up_vocabulary(tmp_path))
    (tmp_path / name).write_text(content)
    with pytest.raises(ModelError, match=problem):
        is_amrbart(*found)

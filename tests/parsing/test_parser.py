import importlib.util
import json
import shutil

import pytest
from pydantic import ValidationError

from srllm.core.errors import InputError
from srllm.models.base import Reply
from srllm.models.checkpoint import find_checkpoint
from srllm.parsing import parser
from srllm.parsing.files import parse_as_text
from srllm.parsing.parser import MAX_EXAMPLES, Parse, Parser, ParserConfig, few_shot_prompt, trained_prompt
from srllm.parsing.spacy_parser import MODEL, SpacyParser
from srllm.structures.base import Entry
from tests.support.stand_in import Response, completion, in_turn, stand_in

TREE = "(S (NP (NNS Bees)) (VP (VBP hum)))"


def parse(server, structure, *texts, **settings):
    return Parser(structure, ParserConfig(model=server.spec, **settings)).parse(texts)


@pytest.mark.parametrize("model", ["spacy", "owner/name", {"server": "http://localhost/v1", "name": "m"}])
def test_a_parser_may_be_given_as_its_model_alone(model):
    config = ParserConfig.model_validate(model)
    assert config == ParserConfig(model=model) == ParserConfig.model_validate(config.model_dump())


def test_one_decoding_setting_leaves_the_others_as_they_were():
    assert ParserConfig(decoding={"top_p": 0.9}).decoding.max_new_tokens == ParserConfig().decoding.max_new_tokens


def test_amrbart_is_the_default_for_amr():
    assert ParserConfig().model_for("amr").model_name_or_path.endswith("AMR3.0-AMRParsing-v2")
    assert ParserConfig().model_for("pst") == "spacy"


def test_a_tuned_parser_s_graph_is_mended_and_marked():
    prompt = trained_prompt("amr", "")
    assert prompt.read("Bees hum.", "( hum-01 :ARG0 ( bee))") == ("(z1 / hum-01 :ARG0 (z2 / bee))", False)
    assert prompt.read("Bees hum.", "(h / hum-01 :ARG0 (b / bee)") == ("(h / hum-01 :ARG0 (b / bee))", True)


def test_wrong_settings_are_refused():
    with pytest.raises(ValidationError, match="Did you mean 'retries'"):
        ParserConfig.model_validate({"model": "spacy", "retrys": 1})
    with pytest.raises(InputError, match="spaCy makes only pst"):
        Parser("fol", ParserConfig(model="spacy"))


@pytest.mark.parametrize("structure", ["amr", "pst", "fol"])
def test_each_example_passes_the_checks_for_its_own_text_and_no_other(structure):
    prompt = few_shot_prompt(structure, MAX_EXAMPLES)
    assert len(prompt.examples) == MAX_EXAMPLES
    for text, answer in prompt.examples.items():
        assert prompt.read(text, answer) == (answer, False)
        with pytest.raises(InputError, match=r"copies an example|leaves differ"):
            prompt.read("Bees hum.", answer)


def test_each_distinct_text_is_asked_once_ever():
    done = []
    with stand_in(in_turn(f"Here it is:\n```\n{TREE}\n```")) as server:
        parser = Parser("pst", ParserConfig(model=server.spec))
        results = parser.parse(["Bees hum.", " ", "\x1b[1mBees\n hum.\0\ud83d"], done.append)
        assert parse(server, "pst", "Bees hum.") == [Parse(TREE)]
    assert results == [Parse(TREE), Parse(None, "the text is empty."), Parse(TREE)]
    assert (len(server.calls), sum(done)) == (1, 3)


@pytest.mark.parametrize(
    ("structure", "wrong", "reason", "right"),
    [
        ("pst", TREE[:-1], "closing bracket", TREE),
        ("pst", TREE.replace("hum", "sing"), "differ from the text at 'hum'", TREE),
        ("pst", TREE.replace("hum)", "hum) (RB on)"), "after the end", TREE),
        ("fol", completion("Bee(a)", "length"), "cut off at 1024 tokens", "Bee(a) ∧ Hums(a)"),
        ("fol", "∀x (Heron(x) ∧ Famished(x) → Hums(x))", "copies an example", "Hums(bees)"),
        ("amr", "I cannot do that.", "no graph", "(h / hum-01 :ARG0 (b / bee))"),
    ],
)
def test_a_wrong_reply_is_retried_with_the_reason(structure, wrong, reason, right):
    with stand_in(in_turn(wrong, right)) as server:
        assert parse(server, structure, "Bees hum.") == [Parse(right)]
    first, second = server.calls
    assert reason in second.text
    assert (first.body["temperature"], second.body["temperature"]) == (0, 0.7)


def test_a_structure_about_something_else_is_no_parse():
    with stand_in(in_turn("∀x (Owl(x) → Bird(x))")) as server:
        (result,) = parse(server, "fol", "Bees gather pollen.", retries=3)
    assert result.structure is None
    assert result.problem == "the reply shares no word with the text."
    assert len(server.calls) == 4 and "Name things as the text does." in server.calls[-1].text


def test_a_graph_may_share_only_lemmas_with_its_text():
    graph = "(l / leave-11 :ARG0 (h / he) :manner (p / pay-01 :polarity -))"
    assert trained_prompt("amr", "").read("He left without paying.", graph) == (graph, False)


def test_a_text_that_does_not_fit_is_not_retried():
    with stand_in(in_turn(Response("over the context length", 400))) as server:
        assert parse(server, "pst", "Bees hum.") == [Parse(None, "the server gave no answer: over the context length.")]
    assert len(server.calls) == 1


def test_a_text_of_two_sentences_needs_both_trees():
    both = f"{TREE}\n(S (NP (PRP I)) (VP (VBP do) (RB n't)))"
    with stand_in(in_turn(TREE, both)) as server:
        assert parse(server, "pst", "Bees hum. I don't.") == [Parse(both)]


@pytest.mark.parametrize("instruction", ["Parse.", ""])
def test_an_instruction_replaces_examples_and_corrections(instruction):
    with stand_in(in_turn("nonsense", TREE)) as server:
        assert parse(server, "pst", "Bees hum.", instruction=instruction) == [Parse(TREE)]
    system = [{"role": "system", "content": instruction}] if instruction else []
    assert [call.body["messages"] for call in server.calls] == [[*system, {"role": "user", "content": "Bees hum."}]] * 2


def test_a_checkpoint_is_prompted_as_it_was_trained(tiny, tmp_path, monkeypatch):
    folder = shutil.copytree(tiny(), tmp_path / "model")
    (folder / "srllm.json").write_text(json.dumps({"format": 1, "tasks": {"parse_pst": {"instruction": "Bracket."}}}))
    prompts = []

    class Listener:
        checkpoint = find_checkpoint(str(folder))

        def generate(self, requests, decoding, on_reply):
            prompts.append([message["content"] for message in requests[0].messages])
            on_reply(0, Reply(TREE))

    monkeypatch.setattr(parser, "open_model", lambda spec: Listener())
    Parser("pst", ParserConfig(model=str(folder), retries=0)).parse(["Bees hum."])
    assert prompts == [["Bracket.", "Bees hum."]]
    with pytest.raises(InputError, match="trained to make pst, not fol"):
        Parser("fol", ParserConfig(model=str(folder)))


def trained_parser(monkeypatch, reply, **task):
    """A checkpoint that one of our recipes taught AMR, and that always gives this reply."""

    class Model:
        fingerprint = "trained"

        def generate(self, requests, decoding, on_reply):
            for position in range(len(requests)):
                on_reply(position, Reply(reply))

    tasks = {"parse_amr": {"instruction": "", **task}}
    monkeypatch.setattr(parser, "open_model", lambda spec: Model())
    monkeypatch.setattr(parser, "trained_task", lambda model, name: tasks.get(name, {}))


def test_an_amr_parser_also_makes_formulas(monkeypatch):
    trained_parser(monkeypatch, "(h / hum-01 :polarity - :ARG0 (b / bee)")
    logic, graphs = (Parser(structure, ParserConfig(model="own/parser")) for structure in ("fol", "amr"))
    formula = "¬∃e1 ∃x1 (Hum-01(e1) ∧ Bee(x1) ∧ AgentOf(x1, e1))"
    assert logic.parse(["No bee hums.", ""]) == [Parse(formula, repaired=True), Parse(None, "the text is empty.")]
    assert logic.fingerprint != graphs.fingerprint


@pytest.mark.parametrize(("scripts", "is_parsed"), [(["HANGUL"], True), (None, True), (["LATIN"], False)])
def test_a_trained_parser_reads_the_scripts_that_it_has_seen(monkeypatch, scripts, is_parsed):
    trained_parser(monkeypatch, "(b / 벌)", scripts=scripts)
    (result,) = Parser("amr", ParserConfig(model="own/parser")).parse(["벌이 난다."])
    assert result == Parse("(b / 벌)") if is_parsed else "in Hangul script" in result.problem


@pytest.mark.parametrize(
    ("reply", "marked"),
    [
        ("(h / hum-01 :ARG0 (b / bee))", "(h / hum-01~e.1 :ARG0 (b / bee~e.0))"),
        ("(h / hum-01~e.2 :ARG0 (b / bee~e.0))", "(h / hum-01~e.2 :ARG0 (b / bee~e.0))"),
    ],
)
def test_alignments_are_the_parser_s_own_or_else_the_aligner_s(monkeypatch, reply, marked):
    trained_parser(monkeypatch, reply)
    aligned, bare = (
        Parser("amr", ParserConfig(model="own/parser", alignments=alignments)).parse(["Bees hum."])
        for alignments in (True, False)
    )
    assert aligned == [Parse(marked, tokens=("Bees", "hum", "."))]
    assert bare == [Parse("(h / hum-01 :ARG0 (b / bee))")]
    assert "# ::tok Bees hum .\n" in parse_as_text("amr", Entry(1, None, "Bees hum."), aligned[0])
    assert "alignments" not in ParserConfig().model_dump()


@pytest.mark.skipif(not importlib.util.find_spec(MODEL), reason="run `srllm download`")
def test_spacy_fails_a_text_that_is_not_english():
    done = []
    chinese, english = Parser("pst", ParserConfig()).parse(["渡船傍晚靠岸了。", "Bees hum."], done.append)
    assert "not English" in chinese.problem
    assert english.structure.startswith("(ROOT")
    assert sum(done) == 2


@pytest.mark.skipif(not importlib.util.find_spec(MODEL), reason="run `srllm download`")
def test_spacy_is_not_loaded_for_texts_that_it_has_parsed(monkeypatch):
    texts = ["The ferry left. We waited.", "x " * 60_000]
    results = Parser("pst", ParserConfig()).parse(texts)
    assert results[0].structure.count("(ROOT") == 2
    assert "Split it" in results[1].problem
    monkeypatch.delattr(SpacyParser, "trees")
    assert Parser("pst", ParserConfig()).parse(texts) == results

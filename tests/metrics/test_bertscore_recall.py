import json
import shutil
import statistics

import pytest

import srllm
from srllm.metrics.bertscore_recall import DEFAULT_MODEL, METRIC
from tests.support.cards import ROOT, check_examples
from tests.support.tiny import save_tiny_encoder

REFERENCES = ["Owls hunt at dusk and sleep by day.", "The wren that sings is small.", "Foxes dig."]
PREDICTIONS = ["Owls hunt at dusk. They sleep.", "The wren sings.", "Foxes dig."]
POSITIONS = 64


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    # bert-score alone would take a folder with "t5" in its name for a T5.
    return {
        family: save_tiny_encoder(tmp_path_factory.mktemp("checkpoint5"), family, max_position_embeddings=POSITIONS)
        for family in ("roberta", "deberta")
    }


@pytest.fixture
def model(encoders):
    return {"model_type": encoders["roberta"], "num_layers": 2}


@pytest.fixture
def score(cli, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **files):
        for name, lines in ({"p": PREDICTIONS, "r": REFERENCES} | files).items():
            (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        return cli("score", "bertscore_recall", *arguments, "--model-type", model["model_type"], "--num-layers", 2)

    return run


@pytest.mark.parametrize(("family", "space"), [("roberta", " "), ("deberta", "")])
def test_recall_is_each_reference_tokens_best_cosine_and_only_roberta_gets_a_space(encoders, family, space):
    import torch
    import transformers

    network = transformers.AutoModel.from_pretrained(encoders[family])
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoders[family])

    def embed(text):
        states = network(torch.tensor([tokenizer.encode(space + text)]), output_hidden_states=True).hidden_states
        return torch.nn.functional.normalize(states[2][0], dim=1)

    pairs = zip(PREDICTIONS, REFERENCES, strict=True)
    expected = [(embed(reference)[1:-1] @ embed(text).T).amax(1).mean().item() for text, reference in pairs]
    result = METRIC.compute(PREDICTIONS, REFERENCES, model_type=encoders[family], num_layers=2)
    assert result["recall"] == pytest.approx(expected, abs=1e-5)
    assert (result["mean"], result["median"]) == pytest.approx((statistics.mean(expected), statistics.median(expected)))


def test_the_three_ways_agree(score, model, tmp_path):
    import evaluate

    arguments = {"predictions": PREDICTIONS, "references": REFERENCES, "per_item": True, "interval": True, **model}
    from_checkout = evaluate.load(str(ROOT / "evaluation/bertscore_recall"), cache_dir=str(tmp_path))
    from_shell = json.loads(score("p", "r", "--json", "--per-item", "--interval").out)
    assert (
        from_checkout.compute(**arguments) == from_shell == srllm.load_metric("bertscore_recall").compute(**arguments)
    )
    assert from_shell["mean_interval"][0] < from_shell["mean"] < from_shell["mean_interval"][1]
    assert f"model:{model['model_type']}|layer:2" in from_shell["signature"]


def test_empty_texts_score_zero_in_their_places(model):
    result = METRIC.compute(["", "Owls.", None, " ", "Owls."], ["Owls."] * 4 + [""], **model)
    assert (result["recall"], result["empty"]) == (pytest.approx([0, 1, 0, 0, 0]), 4)
    assert METRIC.compute([""], ["Owls."], **model)["mean"] == 0


@pytest.mark.parametrize(("family", "room"), [("roberta", POSITIONS - 5), ("deberta", POSITIONS - 2)])
def test_without_a_tokenizer_limit_texts_are_cut_to_the_model_and_counted(encoders, family, room):
    fits, over = "o" * room, "o" * (room + 1)
    result = METRIC.compute([fits, over, fits], [fits, fits, over * 9], model_type=encoders[family], num_layers=1)
    assert (result["recall"], result["cut"]) == (pytest.approx([1, 1, 1]), 2)
    assert [problem["id"] for problem in result["problems"]] == ["2", "3"]


def test_many_pairs_keep_their_order(model, monkeypatch):
    expected = METRIC.compute(PREDICTIONS, REFERENCES, **model)["recall"]
    monkeypatch.setattr("srllm.metrics.token_matching._PAIRS_AT_ONCE", 2)
    result = METRIC.compute(["", *PREDICTIONS], ["Owls.", *REFERENCES], **model)
    assert result["recall"] == pytest.approx([0, *expected], abs=1e-5)


def test_two_systems_are_compared(score):
    result = json.loads(score("r", "r", "--against", "p", "--json").out)
    assert result["against"]["difference"] == pytest.approx(1 - result["against"]["mean"])
    printed = score("r", "r", "--against", "p", "--interval").out
    assert "no detectable difference" in printed
    assert "95% interval of the mean" in printed


def test_the_shell_warns_of_empty_and_cut_texts(score):
    warnings = score("p", "r", p=["", "owl " * 30, "Foxes dig.", ""]).err
    assert "item 1 is empty" in warnings
    assert "item 2 is cut" in warnings


def test_files_that_cannot_pair(score):
    assert "has 2 texts, but r has 3" in score("p", "r", p=PREDICTIONS[:2]).err
    assert "needs references" in score("p").err
    rows = [json.dumps({"id": name, "text": "Owls."}) for name in "ab"]
    assert "Make the ids agree" in score("p", "r", p=rows, r=[rows[0], rows[1].replace('"b"', '"c"')]).err


def test_texts_with_ids_pair_by_them(score):
    rows = [json.dumps({"id": name, "text": text}) for name, text in (("a", "Owls."), ("b", "Six voles nap."))]
    assert json.loads(score("p", "r", "--json", p=rows, r=rows[::-1]).out)["recall"] == pytest.approx([1, 1])


def test_lists_in_cells_do_not_shift_the_pairs(score):
    rows = [json.dumps({"text": cell}) for cell in (["Owls hunt.", "They sleep."], "Foxes dig.")]
    assert "p:1: has a list under 'text'" in score("p", "r", p=rows).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_layers": 4}, "has 3 layers"),
        ({"num_layers": 0}, "whole number"),
        ({"num_layers": None}, "lists no layer"),
        ({"model_type": "./absent"}, "does not exist"),
        ({"numlayers": 1}, "Did you mean"),
    ],
)
def test_bad_options(model, options, message):
    with pytest.raises(srllm.SrllmError, match=message):
        METRIC.compute(PREDICTIONS, REFERENCES, **model | options)


def test_missing_weights_are_not_made_up(model, tmp_path):
    folder = shutil.copytree(model["model_type"], tmp_path / "deeper")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 4}))
    with pytest.raises(srllm.ModelError, match="lacks weights"):
        METRIC.compute(PREDICTIONS, REFERENCES, model_type=folder, num_layers=4)


def test_the_default_model_has_a_listed_layer():
    from bert_score.utils import model2layers

    assert model2layers[DEFAULT_MODEL] == 40


@pytest.mark.slow
def test_the_reference_values(shared):
    file = shared / "expected/bertscore/roberta-base-layer10.jsonl"
    expected = [json.loads(line)["recall"] for line in file.read_text(encoding="utf-8").splitlines()]
    result = METRIC.compute_files(file, file, model_type="FacebookAI/roberta-base")
    assert result["recall"] == pytest.approx(expected, abs=0.001)


@pytest.mark.slow
def test_the_card():
    check_examples("evaluation/bertscore_recall/README.md")

"""The client against a real server, which has the same weights as the local model."""

import pytest

from srllm.core.errors import ModelError
from srllm.models.base import Decoding, Request
from srllm.models.causal import CausalModel
from srllm.models.config import LocalSpec
from srllm.models.server import ServerModel, ServerSpec
from tests.support import llama_cpp
from tests.support.recipes import record, reviews, write_recipe

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not llama_cpp.SERVER, reason=llama_cpp.MISSING)]
KEY = "made-up-for-this-test"
SHORT = Decoding(max_new_tokens=16)


def asking(text, **options):
    return Request([{"role": "system", "content": "Answer briefly."}, {"role": "user", "content": text}], **options)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    model = llama_cpp.write_gguf(tmp_path_factory.mktemp("llama-cpp") / "model.gguf")
    with llama_cpp.serving(model, "--parallel", 2, "--ctx-size", 512, "--api-key", KEY) as address:
        yield address
    model.unlink()


@pytest.fixture
def spec(url, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", KEY)
    return {"server": url, "name": "smollm2", "api_key_env": "LLAMA_KEY"}


@pytest.fixture
def served(spec):
    return ServerModel(ServerSpec(**spec))


def test_its_replies_and_their_counts_are_the_local_model_s(served):
    texts = ["What is the capital of France?", "Count from 1 to 30.", "Repeat this: 小猫 (c / cat)"]
    requests = [asking(text) for text in texts]
    replies = served.generate(requests, SHORT)
    assert replies == CausalModel(LocalSpec(model_name_or_path=llama_cpp.SMOLLM2)).generate(requests, SHORT)
    assert "Paris" in replies[0].text and {reply.finish for reply in replies} == {"stop", "length"}


def test_a_seed_decides_a_sample(spec):
    served = ServerModel(ServerSpec(**spec, concurrency=1))
    requests = [asking("Tell a story.", seed=seed) for seed in (1, 2, 1)]
    first, other, again = served.generate(requests, Decoding(max_new_tokens=16, temperature=1))
    assert first == again != other


def test_a_prompt_beyond_its_context_costs_only_that_row(served):
    long, short = served.generate([asking("owl " * 600), asking("What is the capital of France?")], SHORT)
    assert (long.finish, long.text, short.finish) == ("overlong", "", "stop")


def test_a_grammar_that_it_ignores_stops_the_job(served):
    with pytest.raises(ModelError, match="ignores the grammar"):
        served.generate([asking("What is the capital of France?", grammar='start: "owl"')], SHORT)


def test_a_wrong_key_is_named(served, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "another")
    with pytest.raises(ModelError, match=r"refused access \(HTTP 401\). Check the key"):
        served.probe()


def test_a_run_scores_it_as_it_does_the_local_model(cli, spec, tmp_path):
    scores, asked = [], {"mode": "generate", "conditions": "none", "decoding": {"max_new_tokens": 6}}
    for model in (spec, {"model_name_or_path": llama_cpp.SMOLLM2}):
        recipe = write_recipe(tmp_path, test_rows=reviews(4, start=1000), eval=asked)
        outcome = cli("run", recipe, *(f"model.{key}={value}" for key, value in model.items()))
        assert outcome.status == 0, outcome.err
        scores.append(record(tmp_path / "run/results.json")["scores"])
    assert scores[0] == scores[1] and scores[0][0]["rows"] == 4

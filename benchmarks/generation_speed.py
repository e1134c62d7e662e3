"""Tokens a second in writing graphs on a CPU: srllm against a batched `generate` and against llama.cpp's server.

An untuned model does not stop where a parser would, so every reply is held to the length of its gold graph. All then
write the same number of tokens, in the lengths of a real corpus.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
import transformers
from _corpora import corpora

from srllm.models.base import Decoding, Request
from srllm.models.causal import CausalModel
from srllm.models.config import LocalSpec
from srllm.runs import pipeline
from srllm.runs.recipe import load_recipe

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.support import llama_cpp

FLOOR = 1.5
ROWS, ROUNDS = 16, 2


class HeldToLength(CausalModel):
    """A request's seed is the length of its reply."""

    _stop_ids = frozenset()

    def _draft(self, request, prompt, decoding):
        return replace(super()._draft(request, prompt, decoding), budget=request.seed)


def graphs(folder):
    corpus = corpora() / "data/massive-amr/massive_amr.txt"
    dataset = pipeline.build(load_recipe("amr/cpu-grpo", [f"output_dir={folder}", f"data.files.train={corpus}"]))
    return [row for chunk in dataset.chunks("test") for row in chunk][:ROWS]


def by_srllm(model, requests):
    return [reply.text for reply in model.generate(requests, Decoding())]


def by_generate(network, model, requests):
    tokenizer, prompts = model.chat.tokenizer, model.prompt_ids([request.messages for request in requests])
    batch = tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
    longest = max(request.seed for request in requests)
    written = network.generate(**batch, max_new_tokens=longest, do_sample=False, eos_token_id=[])
    replies = [tokens[: request.seed] for request, tokens in zip(requests, written[:, -longest:], strict=True)]
    return [tokenizer.decode(tokens, skip_special_tokens=True).strip() for tokens in replies]


def by_llama_cpp(url, requests):
    def ask(request):
        body = {"messages": request.messages, "max_tokens": request.seed, "temperature": 0, "ignore_eos": True}
        with urllib.request.urlopen(f"{url}/v1/chat/completions", json.dumps(body).encode()) as response:
            assert json.load(response)["usage"]["completion_tokens"] == request.seed

    with ThreadPoolExecutor(ROWS) as pool:
        list(pool.map(ask, requests))


@contextmanager
def served(folder):
    """llama.cpp with 8-bit weights. Its speed depends on the instructions that it was built for."""
    whole, small = llama_cpp.write_gguf(folder / "f32.gguf"), folder / "q8.gguf"
    quantize = Path(llama_cpp.SERVER).with_name("llama-quantize")
    subprocess.run([quantize, whole, small, "Q8_0"], check=True, capture_output=True)
    with llama_cpp.serving(small, "--parallel", ROWS, "--ctx-size", 256 * ROWS, "--cache-ram", 0) as url:
        print("llama.cpp is built for", *re.findall(r"\| CPU : (.*)", small.with_suffix(".log").read_text())[:1])
        yield url


def main() -> int:
    model = HeldToLength(LocalSpec(model_name_or_path=llama_cpp.SMOLLM2, dtype="float32", batch_size=ROWS))
    plain = transformers.AutoModelForCausalLM.from_pretrained(llama_cpp.SMOLLM2, dtype=torch.float32)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        rows = graphs(folder)
        lengths = [len(ids) + 1 for ids in model.chat.answer_ids([row["completion"][0]["content"] for row in rows])]
        requests = [Request(row["prompt"], seed=length) for row, length in zip(rows, lengths, strict=True)]
        ways = {
            "srllm": partial(by_srllm, model),
            "generate": partial(by_generate, plain, model),
            "generate, with the weights in our layout": partial(by_generate, model.network, model),
        }
        if llama_cpp.SERVER:
            ways["llama.cpp"] = partial(by_llama_cpp, stack.enter_context(served(Path(folder))))
        else:
            print(f"llama.cpp is skipped: it {llama_cpp.MISSING}")
        speeds, texts = {name: [] for name in ways}, {}
        for write in ways.values():
            write([replace(request, seed=2) for request in requests[:2]])
        for turn in range(ROUNDS):
            for name, write in list(ways.items())[:: -1 if turn % 2 else 1]:
                started = time.perf_counter()
                texts[name] = write(requests)
                speeds[name].append(sum(lengths) / (time.perf_counter() - started))
    print(f"{ROWS} replies of {min(lengths)} to {max(lengths)} tokens (mean {statistics.mean(lengths):.0f}),", end=" ")
    print(f"in one batch on {torch.get_num_threads()} thread(s); tokens a second in each round")
    ratios = {name: statistics.mean(speeds["srllm"]) / statistics.mean(own) for name, own in speeds.items()}
    for name, own in speeds.items():
        print(f"{name}: {', '.join(f'{speed:.0f}' for speed in own)}; srllm is {ratios[name]:.2f} times as fast")
    equal = sum(ours == theirs for ours, theirs in zip(texts["srllm"], texts["generate"], strict=True))
    print(f"{equal} of {ROWS} replies equal those of generate; the floor against it is {FLOOR}")
    return ratios["generate"] < FLOOR or equal < ROWS - 1  # rounding may tip a near tie


if __name__ == "__main__":
    sys.exit(main())

"""Sentences a second of CPU time: the encoder parser against the models of camr/cpu and amr/flan-t5-parser.

    python benchmarks/parser_speed.py [CHINESE_MODEL ENGLISH_MODEL]

Without two trained encoder parsers, each is first trained for a few steps, which hardly changes its speed. A peer
needs no training: it writes as many tokens as the gold graphs have, in its recipe's batches, and nothing is read back.
"""

import multiprocessing
import os
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch
import transformers
from _corpora import corpora

import srllm
from srllm.models.checkpoint import fast_matmul
from srllm.training.seq2seq import add_symbols

MOST_GB, ROUNDS = 4, 5
#: By structure: its corpus, the training file, the test file, the peer, and the least ratio.
JOBS = {
    "camr": ("camr-little-prince/blj_", "train.txt", "dev.txt", "HuggingFaceTB/SmolLM2-135M-Instruct", 50),
    "amr": ("amr-little-prince/amr-bank-struct-v1.6-", "training.txt", "dev.txt", "google/flan-t5-small", 10),
}


def encoder_speed(structure, model, texts):
    """The median of some rounds, since one takes only seconds; and the process's peak memory in GB."""
    speed = statistics.median(one_round(structure, model, texts) for _ in range(ROUNDS))
    return speed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def one_round(structure, model, texts):
    """Sentences a second from text to written graph, for a parser that is newly opened, with an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SRLLM_CACHE"] = cache
        parse = srllm.load_parser(structure, model=model)
        parse([f"{texts[0]} {texts[1]}"])
        start = time.process_time()
        # A parser of a few steps fails some sentences. They are tried again, which only costs it time.
        assert sum(map(bool, parse(texts))) > len(texts) / 2
        return len(texts) / (time.process_time() - start)


@torch.inference_mode()
def peer_speed(name, rows):
    """The rows go in batches of like length, as srllm sends them, and every second batch is timed."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
    is_causal = tokenizer.chat_template is not None
    kind = transformers.AutoModelForCausalLM if is_causal else transformers.AutoModelForSeq2SeqLM
    network = kind.from_pretrained(name, dtype="bfloat16" if is_causal else "float32")
    pairs = [(row["prompt"][-1]["content"], row["completion"][0]["content"]) for row in rows]
    pairs.sort(key=lambda pair: len(pair[0]))
    if not is_causal:  # training gives each role one token
        add_symbols(tokenizer, sorted({word for _, graph in pairs for word in graph.split() if word.startswith(":")}))
    size = 32 if is_causal else 16
    batches = [pairs[at : at + size] for at in range(0, len(pairs), size)][1::2]
    start = time.process_time()
    for batch in batches:
        texts, graphs = map(list, zip(*batch, strict=True))
        lengths = list(map(len, tokenizer(graphs)["input_ids"]))
        # srllm drops a causal model's finished rows. An encoder-decoder's batch goes on until its last row ends.
        steps = round(statistics.mean(lengths)) if is_causal else max(lengths)
        with fast_matmul():
            inputs = tokenizer(texts, padding=True, return_tensors="pt")
            network.generate(**inputs, min_new_tokens=steps, max_new_tokens=steps, do_sample=False)
    return sum(map(len, batches)) / (time.process_time() - start)


def apart(work, *arguments):
    """In a process of its own. A child starts with its parent's peak memory, so the parent must hold no model."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def train(recipe, settings):
    srllm.run(recipe, settings)


def main():
    is_met = True
    for (structure, (corpus, training, test, peer, floor)), given in zip(
        JOBS.items(), sys.argv[1:] or [None] * 2, strict=True
    ):
        with tempfile.TemporaryDirectory() as folder:
            files = {split: f"{corpora()}/data/{corpus}{name}" for split, name in (("train", training), ("test", test))}
            settings = {"output_dir": folder, "data.files": files, "train.max_steps": 30, "train.save_strategy": "no"}
            rows = list(srllm.build_dataset(f"{structure}/encoder", settings)["test"])
            if not given:
                apart(train, f"{structure}/encoder", settings)
            texts = list(dict.fromkeys(row["prompt"][-1]["content"] for row in rows))
            ours, memory = apart(encoder_speed, structure, given or str(Path(folder, "model")), texts)
        theirs = apart(peer_speed, peer, rows)
        print(f"{structure}: {ours:.1f} sentences a second in {memory:.1f} GB; {peer}: {theirs:.2f}")
        print(f"{structure}: {ours / theirs:.1f} times as fast (floor {floor})")
        is_met &= ours / theirs >= floor and memory < MOST_GB
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())

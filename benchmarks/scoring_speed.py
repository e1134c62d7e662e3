"""SST-2 rows a second with a paper-length instruction: srllm's likelihoods against a plain batched generate loop."""

import json
import sys
import tempfile
import time

import torch
import transformers
from _corpora import corpora

from srllm.models.causal import CausalModel
from srllm.models.config import LocalSpec
from srllm.runs import pipeline
from srllm.runs.recipe import load_recipe

FLOOR = 3
ROWS, BATCH = 128, 16
LABELS = ["negative", "positive"]
# About as long as the instruction in SR-LLM's figure 20, which has 90 words.
INSTRUCTION = (
    "You read short passages taken from film reviews and judge the attitude of the person who wrote them. "
    "Every passage belongs to exactly one of two groups. Call it negative when the writer dislikes the film, or some "
    "part of it. Call it positive when the writer enjoys or admires it. A passage may be only a fragment of a "
    "sentence, and it may be ironic, so weigh all of it before you decide. Give your decision alone, with no reasons."
)


def sst2_prompts():
    task = {"name": "sst2", "instruction": INSTRUCTION, "files": {"test": str(corpora() / "data/sst2/dev.tsv")}}
    with tempfile.TemporaryDirectory() as folder:
        settings = [f"output_dir={folder}", f"data.tasks={json.dumps(task)}", f"data.tasks.max_rows={ROWS}"]
        dataset = pipeline.build(load_recipe("quickstart", [*settings, "data.structure=none"]))
        return [row["prompt"] for chunk in dataset.chunks("test") for row in chunk]


def padded_batches(model, prompts):
    for start in range(0, len(prompts), BATCH):
        yield model.chat.tokenizer.apply_chat_template(
            prompts[start : start + BATCH], add_generation_prompt=True, padding=True, return_tensors="pt"
        ).to(model.network.device)


def generate_loop(network, model, prompts):
    model.chat.tokenizer.padding_side = "left"
    for batch in padded_batches(model, prompts):
        network.generate(**batch, max_new_tokens=4, do_sample=False)


@torch.inference_mode()
def unoptimised_likelihoods(model, prompts):
    """Each prompt whole and alone: no padding, no sorting, no cache. Both labels are one token."""
    labels = [token for (token,) in model.chat.answer_ids(LABELS)]
    inputs = (torch.tensor([prompt], device=model.network.device) for prompt in model.chat.prompt_ids(prompts))
    return torch.stack([model.network(row, logits_to_keep=1).logits[0, -1].log_softmax(-1)[labels] for row in inputs])


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def main() -> int:
    prompts = sst2_prompts()
    model = CausalModel(
        LocalSpec(model_name_or_path="HuggingFaceTB/SmolLM2-135M-Instruct", dtype="float32", batch_size=BATCH)
    )
    model.likelihoods(prompts[:2], LABELS)  # loads the weights
    found, ours = timed(lambda: torch.tensor(model.likelihoods(prompts, LABELS)))
    network = transformers.AutoModelForCausalLM.from_pretrained(model.spec.model_name_or_path, dtype=torch.float32)
    _, plain = timed(lambda: generate_loop(network.to(model.network.device), model, prompts))
    expected = unoptimised_likelihoods(model, prompts).cpu()
    agreeing, gap = int((found.argmax(1) == expected.argmax(1)).sum()), float((found - expected).abs().max())
    print(f"{ROWS} rows in batches of {BATCH}; rows a second")
    print(f"srllm: {ROWS / ours:.1f}")
    print(f"generate loop: {ROWS / plain:.1f}; srllm is {plain / ours:.1f} times as fast (floor {FLOOR})")
    print(f"unoptimised path: {agreeing} of {ROWS} predictions equal, log-probabilities within {gap:.0e}")
    return plain / ours < FLOOR or agreeing < ROWS or gap > 1e-3


if __name__ == "__main__":
    sys.exit(main())

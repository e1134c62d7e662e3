"""How many gold graphs the CAMR grammar accepts, and what it adds to generation.

The cost is the time to write and compile each grammar, and to mask and follow each token of the gold graph. That is
the worst case: greedy decoding needs a mask only where the model's first choice breaks the grammar. It is
compared with the time that the model takes to write the same number of tokens in the same batches without a grammar.
"""

import sys
import time

import torch
from _corpora import corpora

from srllm.jobs.camr.parser import default_instruction, parse_prompt
from srllm.models.causal import CausalModel
from srllm.models.config import LocalSpec
from srllm.models.generation import Constraint, accepts, grammar_vocabulary, read_prompts
from srllm.structures.camr.checks import load_lexicon
from srllm.structures.camr.grammar import Grammars
from srllm.structures.camr.reader import read_camr
from srllm.structures.camr.writer import write_linear
from srllm.structures.graph_files import read_items

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LEAST_COVERAGE, MOST_COST = 0.93, 0.10
BATCH = 16


def grammar_seconds(model, vocabulary, grammars, graphs, *, masked):
    scores = torch.zeros(vocabulary.vocab_size)
    answers = model.chat.answer_ids([write_linear(graph) for graph in graphs])
    start = time.process_time()
    for graph, answer in zip(graphs, answers, strict=True):
        constraint = Constraint(vocabulary, grammars.lark(graph.tokens))
        for token in answer:
            constraint.restrict(scores) if masked else constraint.allows(token)
            constraint.advance(token)
    return time.process_time() - start


@torch.inference_mode()
def model_seconds(model, graphs):
    """As in decoding, a row leaves the batch when it ends."""
    prompts = model.chat.prompt_ids([parse_prompt(graph.tokens, default_instruction()) for graph in graphs])
    answers = model.chat.answer_ids([write_linear(graph) for graph in graphs])
    network = model.network
    start = time.process_time()
    for batch, _ in read_prompts(network, dict(enumerate(prompts)), BATCH, model.chat.pad_id):
        for step in range(max(map(len, answers))):
            going = [member for member, row in enumerate(batch.rows) if step < len(answers[row])]
            if len(going) < len(batch.rows):
                batch.select(going)
            batch.read(torch.tensor([[answers[row][step]] for row in batch.rows], device=network.device))
    return time.process_time() - start


def main():
    folder = corpora() / "data" / "camr-little-prince"
    graphs = [read_camr(item) for item in read_items(folder / "blj_dev.txt")]
    grammars = Grammars(load_lexicon(folder / "blj_train.txt"))
    covered = [graph for graph in graphs if accepts(grammars.lark(graph.tokens), write_linear(graph))]
    unaided = sum(accepts(Grammars().lark(graph.tokens), write_linear(graph)) for graph in graphs)
    coverage = len(covered) / len(graphs)
    print(f"accepted with the training lexicon: {len(covered)} of {len(graphs)}, {coverage:.1%}")
    print(f"accepted without a lexicon: {unaided} of {len(graphs)}, {unaided / len(graphs):.1%}")

    model = CausalModel(LocalSpec(model_name_or_path=MODEL))
    vocabulary = grammar_vocabulary(model.chat.tokenizer, len(model.chat.tokenizer), model.chat.stop_id)
    by_length = sorted(covered, key=lambda graph: len(graph.tokens))
    typical = by_length[(len(by_length) - BATCH) // 2 :][:BATCH]
    worst, best = (grammar_seconds(model, vocabulary, grammars, typical, masked=masked) for masked in (True, False))
    writing = model_seconds(model, typical)
    print(f"the model writes a batch of {BATCH} sentences of median length in {writing:.1f} s")
    print(f"the grammar, with a mask at every token: {worst:.2f} s, {worst / writing:.1%}")
    print(f"the grammar, where the model keeps to it: {best:.2f} s, {best / writing:.1%}")
    return int(coverage < LEAST_COVERAGE or worst / writing > MOST_COST)


if __name__ == "__main__":
    sys.exit(main())

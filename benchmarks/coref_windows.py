"""How many of the UMR documents' links windows can recover, and how their cost grows with a document's length.

    python benchmarks/coref_windows.py [--tokenizer ID] [--windows N ...]

The model is a stand-in that answers from gold, so this is the ceiling that windows leave to a real one.
"""

import argparse
import sys

from _corpora import corpora
from _gold_links import GoldLinker, recovered, repeated

from srllm.jobs.coref.resolver import Resolver
from srllm.jobs.coref.windows import PromptLayout, TokenCounter, WindowSettings, default_instruction, open_token_counter
from srllm.models.base import Decoding
from srllm.structures.coref.documents import Document
from srllm.structures.coref.files import read_documents

FLOOR, FAR, TIMES, MOST_GROWTH = 0.9, 8, 10, 11


def resolve(document: Document, counter: TokenCounter, **settings):
    model = GoldLinker(document, counter)
    layout = PromptLayout(WindowSettings(overlong="skip", **settings), counter, default_instruction(["same"]), ["same"])
    return Resolver(model, layout, False, Decoding()).resolve([document])[0], model.tokens


def row(documents: list[Document], counter: TokenCounter, **settings) -> float:
    results = [resolve(document, counter, **settings) for document in documents]
    found = [hit for one, (result, _) in zip(documents, results, strict=True) for hit in recovered(one, result.chains)]
    spans = [abs(first[0] - second[0]) for document in documents for first, second in document.links]
    far = [hit for hit, span in zip(found, spans, strict=True) if span > FAR]
    windows, tokens = sum(len(result.replies) for result, _ in results), sum(tokens for _, tokens in results)
    skipped = sum(result.faults["overlong"] for result, _ in results)
    print(
        f"{settings}: {sum(found) / len(found):.1%} of {len(found)} links, {sum(far) / len(far):.1%} of {len(far)} far;"
        f" {windows} windows, {tokens:,} tokens, {skipped} too long"
    )
    return sum(found) / len(found)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    flags.add_argument("--windows", type=int, nargs="*", default=[2048, 4096, 16384])
    options = flags.parse_args()
    documents = [one for file in sorted(corpora().glob("data/umr-chinese/*.umr")) for one in read_documents(file)]
    counter, usual = open_token_counter(options.tokenizer), WindowSettings()
    shares = {
        (window, carry): row(documents, counter, window=window, carry=carry)
        for window in sorted({usual.window, *options.windows})
        for carry in (0, usual.carry)
    }
    row(documents, counter, window=usual.window, whole_documents=True)
    longest = max(documents, key=lambda document: len(document.sentences))
    once, often = (resolve(repeated(longest, times), counter)[1] for times in (1, TIMES))
    print(f"{longest.id}: {once:,} tokens; {TIMES} times as long: {often:,} tokens, {often / once:.2f} times as many")
    if shares[usual.window, usual.carry] < FLOOR or often > MOST_GROWTH * once:
        sys.exit(f"missed: at least {FLOOR:.0%} of the links, and at most {MOST_GROWTH} times the tokens")


if __name__ == "__main__":
    main()

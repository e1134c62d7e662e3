"""Labelled bracket F1 of the trees that srllm makes from spaCy's parses, starting from raw text.

The rules were written against SNLI's trees; the GUM trees were only measured. Brackets are compared by the characters
that they span, without punctuation, so that the two sides may cut words and sentences differently.
"""

import sys
import time
from collections import Counter

from _corpora import corpora

from srllm.core.reading import read_lines, read_text
from srllm.parsing.spacy_parser import SpacyParser
from srllm.structures.pst.codec import Tree, labelled_brackets, read_trees

FLOOR = 0.80


def spans(trees: list[Tree]) -> Counter[tuple[str, int, int]]:
    counts: Counter[tuple[str, int, int]] = Counter()
    offsets = [0]
    for tree in trees:
        offsets = offsets[-1:]
        for word in tree.words():
            offsets.append(offsets[-1] + sum(map(str.isalnum, word)))
        for (label, start, end), count in labelled_brackets(tree, punctuation=True).items():
            if offsets[start] < offsets[end]:
                counts[label, offsets[start], offsets[end]] += count
    return counts


def gum() -> list[tuple[str, Tree]]:
    folder = corpora() / "expected/l2sca"
    sentences = [line for _, line in read_lines(folder / "sentences.txt")]
    return list(zip(sentences, read_trees(read_text(folder / "trees.ptb")), strict=True))


def snli() -> list[tuple[str, Tree]]:
    # Not read as tables: some rows have more label cells than the header names.
    files = sorted(corpora().glob("data/snli/with_parses/*.tsv"))
    rows = [line.split("\t") for file in files for number, line in read_lines(file) if number > 1]
    pairs = {row[7 + side]: row[5 + side] for row in rows for side in (0, 1)}
    return [(sentence, read_trees(tree)[0]) for sentence, tree in pairs.items()]


def measure(parser: SpacyParser, name: str, pairs: list[tuple[str, Tree]]) -> float:
    started = time.process_time()
    parses = list(parser.trees(sentence for sentence, _ in pairs))
    rate = len(pairs) / (time.process_time() - started)
    matched = predicted = expected = 0
    for trees, (_, reference) in zip(parses, pairs, strict=True):
        ours, theirs = spans(trees or []), spans([reference])
        matched += (ours & theirs).total()
        predicted += ours.total()
        expected += theirs.total()
    f1 = 2 * matched / (predicted + expected)
    scores = f"precision {matched / predicted:.3f}, recall {matched / expected:.3f}, F1 {f1:.3f}"
    print(f"{name}: {len(pairs)} sentences, {scores}; {rate:.0f} sentences a CPU second")
    return f1


def main() -> None:
    parser = SpacyParser()
    list(parser.trees(["Loading is not timed."]))
    measure(parser, "SNLI", snli())
    sys.exit(measure(parser, "GUM", gum()) < FLOOR)


if __name__ == "__main__":
    main()

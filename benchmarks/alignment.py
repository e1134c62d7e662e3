"""How often the aligner puts a node on the word that others have given it.

LEAMR's gold alignments (Blodgett and Schneider 2021) are read from a checkout of github.com/ablodge/leamr, in the
folder that ``SRLLM_LEAMR`` names. They were made on a later release of the Little Prince graphs and name nodes by
position, so a sentence counts only if its graph has nodes in exactly those positions. The rules were written against
LEAMR's dev part. Bio AMR's alignments are automatic, so that figure is agreement, not accuracy.
"""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import penman
from _corpora import corpora

from srllm.parsing.alignment import align_words, tokenize
from srllm.structures.amr.codec import plain, read_amr
from srllm.structures.brackets import Node
from srllm.structures.graph_files import read_items

FLOOR = 0.90


def marks(node: Node, variables: set[str], address: str = "1") -> Iterator[tuple[str, set[int]]]:
    """Each concept's and constant's position in the tree, such as 1.2.1, with the words that it is marked with."""
    (_, concept), *branches = node[1]
    yield address, words_of(concept)
    for number, (_, target) in enumerate((branch for branch in branches if not branch[0].startswith(":wiki")), 1):
        if not isinstance(target, str):
            yield from marks(target, variables, f"{address}.{number}")
        elif target.partition("~")[0] not in variables:
            yield f"{address}.{number}", words_of(target)


def words_of(label: str) -> set[int]:
    mark = re.search(r"~e\.([\d,]+)$", label)
    return set(map(int, mark[1].split(","))) if mark else set()


def placed(tree: penman.Tree) -> dict[str, set[int]]:
    return dict(marks(tree.node, {variable for variable, _ in tree.nodes()}))


def agreement(name: str, trees: list[penman.Tree], key: str, references: list[dict[str, set[int]]]) -> float:
    """The share of the reference's aligned nodes that are on one of their words. Each graph is aligned alone."""
    right = total = 0
    for tree, reference in zip(trees, references, strict=True):
        ours = placed(align_words([penman.Tree(plain(tree.node))], [tree.metadata[key].split()])[0])
        right += sum(bool(ours[address] & words) for address, words in reference.items())
        total += sum(map(bool, reference.values()))
    print(f"{name}: {len(trees)} graphs, {right} of {total} nodes, {right / total:.3f}")
    return right / total


def leamr(folder: Path, part: str, graphs: dict[str, penman.Tree]) -> float:
    gold = json.loads((folder / f"data-release/alignments/leamr_{part}.subgraph_alignments.gold.json").read_text())
    trees, references = [], []
    for name in gold.keys() & graphs.keys():
        reference: dict[str, set[int]] = {}
        for alignment in gold[name]:
            for address in alignment["nodes"]:
                reference.setdefault(address, set()).update(alignment["tokens"])
        if reference.keys() == placed(graphs[name]).keys():
            trees.append(graphs[name])
            references.append(reference)
    return agreement(f"LEAMR {part}", trees, "snt", references)


def main() -> None:
    files = sorted((corpora() / "data/amr-little-prince").glob("*.txt"))
    prince = [read_amr(item) for file in files for item in read_items(file)]
    start = time.process_time()
    align_words(prince, [tokenize(tree.metadata["snt"]) for tree in prince])
    print(f"Little Prince: {len(prince) / (time.process_time() - start):.0f} sentences a CPU second")
    bio = [read_amr(item) for item in read_items(corpora() / "data/amr-bio/alignment-release-dev-bio.txt")]
    agreement("Bio AMR", bio, "tok", [placed(tree) for tree in bio])
    if not (folder := os.environ.get("SRLLM_LEAMR")):
        print("LEAMR is skipped: set SRLLM_LEAMR to a checkout of it.")
        return
    graphs = {tree.metadata["id"]: tree for tree in prince}
    leamr(Path(folder), "dev", graphs)
    sys.exit(leamr(Path(folder), "test", graphs) < FLOOR)


if __name__ == "__main__":
    main()

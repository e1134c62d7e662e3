"""How far L2SCA from raw text is from NeoSCA's counts on the trees of the same GUM sentences.

In order of name, the first, third and so on of the 13 documents are for development, and the others are held out.
"""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from _corpora import corpora

from srllm.core.reading import read_lines
from srllm.core.tables import read_table
from srllm.metrics.l2sca import COUNTS, METRIC, RATIOS, with_ratios

PAPER_RATIOS = ("MLT", "C/S", "C/T", "T/S", "CN/T")
TARGET = 0.10
#: The target is not met. This only guards against the proxy getting worse than its card says.
CEILING = 0.15


def errors(pairs: Sequence[tuple[Mapping[str, Any], Mapping[str, Any]]]) -> dict[str, float]:
    proxy = with_ratios({name: sum(item[name] for item, _ in pairs) for name in COUNTS})
    exact = with_ratios({name: sum(int(row[name.lower()]) for _, row in pairs) for name in COUNTS})
    return {name: proxy[name] / exact[name] - 1 for name in RATIOS}


def main() -> int:
    folder = corpora() / "expected/l2sca"
    rows = [row.values for row in read_table(folder / "expected.tsv")]
    items = METRIC.compute([line for _, line in read_lines(folder / "sentences.txt")], per_item=True)["items"]
    documents: dict[str, list[Any]] = {}
    for item, row in zip(items, rows, strict=True):
        documents.setdefault(row["document"], []).append((item, row))
    names = sorted(documents)
    development, held_out = ([pair for name in names[start::2] for pair in documents[name]] for start in (0, 1))
    each = [errors(documents[name]) for name in names[1::2]]
    print(f"ratio  development ({len(development)})  held out ({len(held_out)})  worst held-out document")
    for ratio in RATIOS:
        worst = max((error[ratio] for error in each), key=abs)
        print(f"{ratio:5}  {errors(development)[ratio]:+17.1%}  {errors(held_out)[ratio]:+14.1%}  {worst:+23.1%}")
    sizes = {ratio: abs(errors(held_out)[ratio]) for ratio in PAPER_RATIOS}
    missed = [f"{ratio} {size:.2%}" for ratio, size in sizes.items() if size > TARGET]
    print(f"Of the paper's five ratios, beyond the target of {TARGET:.0%}: {', '.join(missed) or 'none'}")
    return int(max(sizes.values()) > CEILING)


if __name__ == "__main__":
    sys.exit(main())

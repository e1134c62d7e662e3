"""Score a parser's AMR graphs by Smatch, and find where its errors are.

For files, pass their paths in place of the lists, or read them with ``srllm.load_graphs``.
"""

from pathlib import Path

import srllm

gold = [
    "(w / want-01 :ARG0 (c / child) :ARG1 (r / read-01 :ARG0 c :ARG1 (b / book)))",
    "(s / sleep-01 :polarity - :ARG0 (o / owl) :time (n / night))",
    '(v / visit-01 :ARG0 (s / she) :ARG1 (c / city :name (n / name :op1 "Oslo")))',
]
predicted = [
    "(w / want-01 :ARG0 (c / child) :ARG1 (r / read-01 :ARG1 (b / book)))",
    "(s / sleep-01 :ARG0 (o / owl) :duration (n / night))",
    '(v / visit-01 :ARG0 (s / she) :ARG1 (c / city :name (n / name :op1 "Oslo")))',
]

scores = srllm.score("smatch", predicted, gold, breakdown=True, per_item=True)
print(f"Smatch F1: {scores['f1']:.3f}", scores["signature"], sep="\n", end="\n\n")
print(scores.to_pandas()[["precision", "recall", "f1"]].round(2), end="\n\n")

items = scores.to_pandas("items").reset_index(drop=True)
worst = (items.matched / items.gold).idxmin()
print("The worst item should say:", srllm.describe(gold[worst]))
print("The parser's graph says:  ", srllm.describe(predicted[worst]))
Path("worst.svg").write_text(srllm.draw(predicted[worst], against=gold[worst]).svg, encoding="utf-8")

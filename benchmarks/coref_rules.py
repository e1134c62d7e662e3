"""CoNLL F1 of the coreference rules on the densely annotated UMR documents, beside version 1 of the rules.

    python benchmarks/coref_rules.py

The rules were written from five of the six documents, so the sixth is also shown apart.
"""

import sys

import numpy as np
from _corpora import corpora

from srllm.jobs.coref.corpus import read_corpus
from srllm.jobs.coref.first_rules import first_rule_chains
from srllm.jobs.coref.rules import rule_chains
from srllm.metrics.camr_coref import SCORES, document_counts

GROUPS = {"written from": "000[12357]", "held out": "0004", "all six": "000[1-7]"}
SHOWN = ("muc_precision", "muc_recall", "muc_f1", "b_cubed_f1", "ceaf_e_f1", "conll_f1")
TARGET = 55


def main() -> None:
    conll = {}
    for group, numbers in GROUPS.items():
        documents = read_corpus(sorted(corpora().glob(f"data/umr-chinese/*-{numbers}.umr")))
        for version, rules in enumerate((first_rule_chains, rule_chains), 1):
            totals = np.sum([document_counts(rules(one), one.chains or ()) for one in documents], axis=0, keepdims=True)
            scores = {name: 100 * SCORES[name](totals)[0] for name in SHOWN}
            conll[group, version] = scores["conll_f1"]
            print(f"{group}, version {version}:", ", ".join(f"{name} {score:.1f}" for name, score in scores.items()))
    if conll["all six", 2] < TARGET:
        sys.exit(f"missed: the rules should reach {TARGET} on all six")
    if any(conll[group, 2] <= conll[group, 1] for group in GROUPS):
        sys.exit("missed: the rules should beat version 1 in each group")


if __name__ == "__main__":
    main()

instruction: >-
  Take the premise as true. Does the hypothesis follow from it (entailment), conflict with it (contradiction),
  or neither (neutral)?
inputs: [premise, hypothesis]
labels: {0: entailment, 1: neutral, 2: contradiction, -1: null, "-": null}
dataset: stanfordnlp/snli
# The makers' files name their columns differently, and hold parse trees.
columns:
  sentence1: premise
  sentence2: hypothesis
  sentence1_parse: premise_pst
  sentence2_parse: hypothesis_pst
  gold_label: label
overlap: drop
credit: SNLI (Bowman et al. 2015)
license: CC BY-SA 4.0

instruction: Which fallacy does this argument commit?
inputs: [argument]
labels:
  - ad hominem
  - ad populum
  - appeal to emotion
  - circular reasoning
  - equivocation
  - fallacy of credibility
  - fallacy of extension
  - fallacy of logic
  - fallacy of relevance
  - false causality
  - false dilemma
  - faulty generalization
  - intentional
dataset: {path: tasksource/logical-fallacy, splits: {train: train, validation: dev, test: test}}
layout: logic
# The Hub's name for the label, then the makers'.
columns: {source_article: argument, logical_fallacies: label, updated_label: label}
overlap: drop
credit: LOGIC (Jin et al. 2022)

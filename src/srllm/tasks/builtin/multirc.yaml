instruction: Going by the paragraph, is the candidate a correct answer to the question?
inputs: [paragraph, question, candidate]
structured_inputs: [question, candidate]
metric: multirc
labels: {0: no, 1: yes, "false": no, "true": yes, -1: null}
# The test labels are hidden, so the validation split is the one to score.
dataset: {path: aps/super_glue, name: multirc, splits: {train: train, test: validation}}
layout: multirc
columns: {answer: candidate}
overlap: drop
credit: MultiRC (Khashabi et al. 2018), in SuperGLUE
license: its makers' terms, not checked

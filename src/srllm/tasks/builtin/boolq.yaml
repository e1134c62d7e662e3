instruction: Going by the passage, is the answer to the question yes or no?
inputs: [passage, question]
structured_inputs: [question]
labels: {0: no, 1: yes, "false": no, "true": yes, -1: null}
# The test labels are hidden, so the validation split is the one to score.
dataset: {path: aps/super_glue, name: boolq, splits: {train: train, test: validation}}
overlap: drop
credit: BoolQ (Clark et al. 2019), in SuperGLUE
license: its makers' terms, not checked

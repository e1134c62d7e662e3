instruction: Which choice is the likelier cause or effect of the premise? The question says which of the two is asked.
inputs: [premise, question, choice1, choice2]
structured_inputs: [premise, choice1, choice2]
labels: {0: choice1, 1: choice2, -1: null}
# The test labels are hidden, so the validation split is the one to score.
dataset: {path: aps/super_glue, name: copa, splits: {train: train, test: validation}}
overlap: drop
credit: COPA (Roemmele et al. 2011), in SuperGLUE
license: its makers' terms, not checked

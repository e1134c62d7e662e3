instruction: Take the premise as true. Does the hypothesis follow from it (entailment) or not (not_entailment)?
inputs: [premise, hypothesis]
# The second of two labels is the positive class.
labels: {1: not_entailment, 0: entailment, -1: null}
# The test labels are hidden, so the validation split is the one to score.
dataset: {path: aps/super_glue, name: rte, splits: {train: train, test: validation}}
overlap: drop
credit: RTE (Dagan et al. 2006 and later challenges), in SuperGLUE
license: its makers' terms, not checked

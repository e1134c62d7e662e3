instruction: Going by the passage, which of the entities does @placeholder stand for in the query?
inputs: [passage, entities, query]
structured_inputs: [query]
label: answers
metric: record
# The test labels are hidden, so the validation split is the one to score.
dataset: {path: aps/super_glue, name: record, splits: {train: train, test: validation}}
layout: record
overlap: drop
credit: ReCoRD (Zhang et al. 2018), in SuperGLUE
license: its makers' terms, not checked

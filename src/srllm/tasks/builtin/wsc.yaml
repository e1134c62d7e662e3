instruction: In the text, does the pronoun in square brackets refer to the candidate?
inputs: [text, pronoun, candidate]
structured_inputs: [text]
labels: {0: no, 1: yes, "false": no, "true": yes, -1: null}
# The test labels are hidden, so the validation split is the one to score.
dataset: {path: aps/super_glue, name: wsc, splits: {train: train, test: validation}}
layout: wsc
columns: {span1_text: candidate}
overlap: drop
credit: Winograd Schema Challenge (Levesque et al. 2012), in SuperGLUE
license: its makers' terms, not checked

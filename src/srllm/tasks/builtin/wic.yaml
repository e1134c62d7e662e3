instruction: Does the word have the same sense in both sentences?
inputs: [word, sentence1, sentence2]
structured_inputs: [sentence1, sentence2]
labels: {0: no, 1: yes, F: no, T: yes, "false": no, "true": yes, -1: null}
# The Hub hides the test labels, so the validation split is the one to score.
dataset: {path: aps/super_glue, name: wic, splits: {train: train, test: validation}}
layout: wic
overlap: drop
credit: WiC (Pilehvar and Camacho-Collados 2018)
license: its makers' terms, not checked

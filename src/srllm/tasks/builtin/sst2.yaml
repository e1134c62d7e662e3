instruction: Is this line from a film review positive or negative?
inputs: [sentence]
labels: {0: negative, 1: positive, -1: null}
# The test labels are hidden, so the validation split is the one to score.
dataset: {path: stanfordnlp/sst2, splits: {train: train, test: validation}}
overlap: drop
credit: SST-2 (Socher et al. 2013)

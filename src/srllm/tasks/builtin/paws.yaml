instruction: Do the two sentences mean the same?
inputs: [sentence1, sentence2]
labels: {0: no, 1: yes}
dataset: {path: google-research-datasets/paws, name: labeled_final}
overlap: drop
credit: PAWS-Wiki (Zhang et al. 2019), by Google LLC
license: any use; credit to Google LLC is appreciated

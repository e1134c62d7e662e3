instruction: >-
  Does the speaker of the premise hold the hypothesis to be true (entailment), hold it to be false (contradiction),
  or leave it open (neutral)?
inputs: [premise, hypothesis]
labels: {0: entailment, 1: contradiction, 2: neutral, -1: null}
# The test labels are hidden, so the validation split is the one to score.
dataset: {path: aps/super_glue, name: cb, splits: {train: train, test: validation}}
overlap: drop
credit: CommitmentBank (de Marneffe et al. 2019), in SuperGLUE
license: its makers' terms, not checked

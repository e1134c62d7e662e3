# Needs two CPU cores and 16 GB of memory.
#   srllm run amr/flan-t5-parser
# A parser through Seq2SeqTrainer, on a file of graphs with `# ::snt` lines that you supply.
# docs/evidence/parsers.md gives what flan-t5-small reaches on the open corpora.
output_dir: runs/amr-parser
seed: 42
overlong: skip
unspellable: skip
data:
  builder: amr
  direction: parse
  files: {train: amr/train.txt, test: amr/dev.txt}  # your own copy of a corpus
  validation_fraction: 0.02
model: google/flan-t5-small
train:
  learning_rate: 1.0e-3
  num_train_epochs: 8
  per_device_train_batch_size: 16
  warmup_steps: 0.03
  max_length: 512
  logging_steps: 50
eval:
  baseline: false
  decoding: {max_new_tokens: 512}

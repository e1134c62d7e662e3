# Needs two CPU cores and 6 GB of memory, for rows of up to 128 tokens.
#   srllm run amr/encoder
# The encoder parser, on AMR corpora that you supply. docs/guides/train-a-parser.md has the method.
output_dir: runs/amr-encoder
seed: 42

data:
  builder: amr
  files: {train: amr/train.txt, test: amr/dev.txt}
  # Graphs that another parser made are seen a third as often, before training ends on the annotated ones alone.
  # silver: {graphs: amr/silver/*.amr}
  validation_fraction: 0

model:
  model_name_or_path: FacebookAI/roberta-base
  attn_implementation: eager  # on a CPU its backward pass is the faster one

train:
  num_train_epochs: 10
  learning_rate: 1.5e-4
  lr_scheduler_type: linear
  warmup_steps: 0.04
  adam_beta2: 0.98
  weight_decay: 0.01
  max_grad_norm: 0
  per_device_train_batch_size: 16
  logging_steps: 100
  save_steps: 500

eval:
  batch_size: 32

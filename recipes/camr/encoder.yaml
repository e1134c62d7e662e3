# Needs two CPU cores and 6 GB of memory, for rows of up to 128 tokens.
#   srllm run camr/encoder
# The encoder parser, on the Little Prince corpus (Li et al. 2016), which you supply.
# docs/guides/train-a-parser.md has the method.
output_dir: runs/camr-encoder
seed: 42

data:
  builder: camr
  files: {train: blj_train.txt, test: blj_dev.txt}
  validation_fraction: 0
  credit: The Little Prince in Chinese AMR (Li, Wen, Bu, Qu and Xue 2016)

model:
  model_name_or_path: google-bert/bert-base-chinese
  attn_implementation: eager  # on a CPU its backward pass is the faster one

train:
  # The lowest 8 of the encoder's 12 layers, which parse a third faster. Set it to null to keep them all.
  model_init_kwargs: {num_hidden_layers: 8}
  num_train_epochs: 10
  learning_rate: 1.5e-4
  lr_scheduler_type: linear
  warmup_steps: 0.06
  adam_beta2: 0.98
  weight_decay: 0.01
  max_grad_norm: 0
  per_device_train_batch_size: 16
  logging_steps: 80
  save_steps: 500

eval:
  conditions: raw  # its graphs need no repair and no grammar
  batch_size: 32

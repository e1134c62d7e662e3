# Needs one GPU with 24 GB, for rows of up to 256 tokens.
#   srllm run camr/encoder-large
# The encoder parser, on the shared task's corpus, which you supply. docs/guides/train-a-parser.md has the method.
output_dir: runs/camr-encoder-large
seed: 42

data:
  builder: camr
  files: {train: camrp/train.txt, test: camrp/dev.txt}
  validation_fraction: 0.03
  credit: The CAMRP shared task's corpus (Chinese AMR)
  license: Licensed by the LDC; not to be published

model: hfl/chinese-roberta-wwm-ext-large

train:
  num_train_epochs: 20
  learning_rate: 5.0e-5
  lr_scheduler_type: linear
  warmup_steps: 0.04
  adam_beta2: 0.98
  weight_decay: 0.01
  per_device_train_batch_size: 16
  bf16: true
  logging_steps: 200

early_stopping: {patience: 5}

eval:
  conditions: raw  # its graphs need no repair and no grammar
  batch_size: 64

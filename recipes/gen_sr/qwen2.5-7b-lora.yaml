# Needs one GPU with 40 GB, for rows of up to 2,048 tokens.
#   srllm run gen_sr/qwen2.5-7b-lora
# spaCy makes the trees, so no API is needed.
output_dir: runs/gen-pst-qwen2.5-7b
seed: 42
data:
  builder: gen_sr
  structure: pst
  sr_ratio: 0.5
  parser: spacy
  tasks:
    - {name: paws, max_rows: {train: 10000, validation: 500}}
    - {name: snli, max_rows: {train: 10000, validation: 500}}
    - {name: sst2, max_rows: {train: 10000, validation: 500}}
model:
  model_name_or_path: Qwen/Qwen2.5-7B-Instruct
  dtype: bfloat16
  use_peft: true
  lora_r: 16
  lora_target_modules: all-linear
train:
  learning_rate: 1.0e-4
  lr_scheduler_type: cosine
  warmup_steps: 0.03
  num_train_epochs: 3
  per_device_train_batch_size: 8
  gradient_accumulation_steps: 4
early_stopping: {patience: 1}

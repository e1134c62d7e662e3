# Needs one GPU with 80 GB.
#   srllm run amr/qwen3-8b-grpo
# The training of amr/qwen3-8b-parser, and then GRPO on Smatch. The settings of GRPO are a starting point, and not tuned.
output_dir: runs/amr-qwen3-8b-grpo
seed: 42
overlong: skip
data:
  builder: amr
  direction: parse
  variables: true
  files:  # your own copy of AMR 3.0
    train: amr_annotation_3.0/data/amrs/split/training/*.txt
    validation: amr_annotation_3.0/data/amrs/split/dev/*.txt
    test: amr_annotation_3.0/data/amrs/split/test/*.txt
  credit: AMR 3.0 (LDC2020T02)
  license: Licensed by the LDC; not to be published
model:
  model_name_or_path: Qwen/Qwen3-8B
  dtype: bfloat16
  use_peft: true
  lora_r: 32
  lora_alpha: 64
  lora_target_modules: all-linear
train:
  learning_rate: 1.0e-4
  num_train_epochs: 3
  per_device_train_batch_size: 8
  gradient_accumulation_steps: 4
  lr_scheduler_type: cosine
  warmup_steps: 0.05
  max_length: 2048
grpo:
  max_steps: 500
  learning_rate: 1.0e-5
  lr_scheduler_type: constant_with_warmup
  warmup_steps: 10
  num_generations: 8
  per_device_train_batch_size: 4
  gradient_accumulation_steps: 16  # so a step has 8 sentences, with 8 graphs for each
  max_completion_length: 768
  temperature: 0.8
  beta: 0.02  # a penalty for straying from the supervised model
  disable_dropout: true
  save_steps: 25
eval:
  baseline: false

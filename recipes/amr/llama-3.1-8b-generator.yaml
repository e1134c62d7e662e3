# Needs one GPU with 40 GB.
#   srllm run amr/llama-3.1-8b-generator
# A generator through TRL. The model is gated: accept its licence on the Hub and set HF_TOKEN.
output_dir: runs/amr-llama-3.1-8b-generator
seed: 42
overlong: skip
data:
  builder: amr
  direction: generate
  variables: true
  files:  # your own copy of AMR 3.0
    train: amr_annotation_3.0/data/amrs/split/training/*.txt
    validation: amr_annotation_3.0/data/amrs/split/dev/*.txt
    test: amr_annotation_3.0/data/amrs/split/test/*.txt
  credit: AMR 3.0 (LDC2020T02)
  license: Licensed by the LDC; not to be published
model:
  model_name_or_path: meta-llama/Llama-3.1-8B-Instruct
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
eval:
  baseline: false

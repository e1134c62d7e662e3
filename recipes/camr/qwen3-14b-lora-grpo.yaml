# Needs one GPU with 80 GB.
#   srllm run camr/qwen3-14b-lora-grpo
# The training of camr/qwen3-14b-lora, and then GRPO on Align-smatch. GRPO is no part of the paper; its settings are a
# starting point, and not tuned.
output_dir: runs/camr-qwen3-14b-lora-grpo
seed: 42
overlong: skip
data:
  builder: camr
  files: {train: camrp/train.txt, test: camrp/dev.txt}  # your own copy of the corpus
  validation_fraction: 0
  credit: The CAMRP shared task's corpus (Chinese AMR)
  license: Licensed by the LDC; not to be published
model:
  model_name_or_path: Qwen/Qwen3-14B  # paper
  dtype: bfloat16
  use_peft: true
  lora_r: 32  # paper
  lora_alpha: 64
  lora_dropout: 0.05
  lora_target_modules: all-linear
train:
  num_train_epochs: 8  # paper
  max_length: 2048  # paper
  optim: adamw_torch_fused  # paper: AdamW
  learning_rate: 1.0e-4  # our pick; the paper chooses among 2e-5, 3e-5, 5e-5, 8e-5 and 1e-4
  lr_scheduler_type: cosine  # paper
  warmup_steps: 0.1  # paper: a tenth of the steps
  per_device_train_batch_size: 4
  gradient_accumulation_steps: 4
  activation_checkpointing: true
  bf16: true
grpo:
  max_steps: 500
  learning_rate: 1.0e-5
  lr_scheduler_type: constant_with_warmup
  warmup_steps: 10
  num_generations: 8
  per_device_train_batch_size: 4
  gradient_accumulation_steps: 16  # so a step has 8 sentences, with 8 graphs for each
  steps_per_generation: 8  # which are sampled in two halves, to save memory
  max_completion_length: 1024
  temperature: 0.8
  beta: 0.02  # a penalty for straying from the supervised model
  disable_dropout: true
  save_steps: 25
eval:
  baseline: false
  batch_size: 8
  decoding: {max_new_tokens: 2048}

# Needs one CPU core and 8 GB of memory, for rows of up to 256 tokens.
#   srllm run amr/cpu-grpo
# Supervised tuning and then GRPO on Smatch.
# You supply massive_amr.txt, the English graphs of github.com/amazon-science/MASSIVE-AMR.
# On a CPU without bfloat16 instructions, add model.dtype=float32.
output_dir: runs/amr-cpu-grpo
seed: 42
overlong: skip
data:
  builder: amr
  direction: parse
  files: {train: massive_amr.txt}
  test_fraction: 0.2
  validation_fraction: 0
  credit: MASSIVE-AMR (Regan, Wein, Baker and Monti 2024)
  license: cc-by-nc-4.0
model:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  dtype: bfloat16
  attn_implementation: eager  # on a CPU its backward pass is the faster one
  use_peft: true
  lora_r: 32
  lora_alpha: 64
  lora_dropout: 0.0
  lora_target_modules: all-linear
train:
  num_train_epochs: 1
  learning_rate: 1.0e-3
  warmup_steps: 20
  per_device_train_batch_size: 4
  logging_steps: 20
  save_steps: 100
grpo:
  max_steps: 30
  learning_rate: 5.0e-5
  warmup_steps: 3
  num_generations: 4
  per_device_train_batch_size: 8
  gradient_accumulation_steps: 4  # so a step has 8 sentences, with 4 graphs for each
  max_completion_length: 96
  temperature: 0.8
  logging_steps: 5
  save_steps: 10
eval:
  baseline: false
  batch_size: 32
  decoding: {max_new_tokens: 160}

# Needs one CPU core and 8 GB of memory.
#   srllm run camr/cpu
# It takes about an hour, on the Little Prince corpus (Li et al. 2016), which you supply.
# All values are ours, except the rank.
# On a CPU without bfloat16 instructions, add model.dtype=float32 train.bf16=false.
output_dir: runs/camr-cpu
seed: 42
overlong: skip
data:
  builder: camr
  files: {train: blj_train.txt, test: blj_dev.txt}
  validation_fraction: 0
  credit: The Little Prince in Chinese AMR (Li, Wen, Bu, Qu and Xue 2016)
model:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  dtype: bfloat16
  attn_implementation: eager  # on a CPU its backward pass is the faster one
  use_peft: true
  lora_r: 32  # paper
  lora_alpha: 64
  lora_dropout: 0.0
  lora_target_modules: all-linear
train:
  num_train_epochs: 1
  max_length: 512  # eager attention's memory grows with the square of a row's length
  learning_rate: 1.0e-3
  lr_scheduler_type: linear
  warmup_steps: 20
  per_device_train_batch_size: 2
  bf16: true
  logging_steps: 10
  save_steps: 40
eval:
  batch_size: 32
  decoding: {max_new_tokens: 384}  # 97% of the training graphs are shorter

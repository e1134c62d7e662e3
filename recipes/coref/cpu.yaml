# Needs one CPU core and 4 GB of memory.
#   srllm run coref/cpu
# It takes about 7 minutes, on Chinese UMR (umr4nlp/umr-data), which you supply.
# It shows the way from build to score. From so few rows the model learns only to answer `none`.
# On a CPU without bfloat16 instructions, add model.dtype=float32 train.bf16=false.
output_dir: runs/coref-cpu
seed: 42
data:
  builder: coref
  files:
    train: umr/*[13579].umr
    test: [umr/*0008.umr, umr/*0032.umr, umr/*0034.umr]  # the shortest of the others
  tokenizer: HuggingFaceTB/SmolLM2-135M-Instruct
  window: 1536
  answer_tokens: 192
  carry: 6
  overlong: skip  # this tokenizer spends two or three tokens on a Chinese character
  validation_fraction: 0
  max_rows: {train: 32}
  credit: Chinese UMR 3.0, by the annotators named in umr4nlp/umr-data
  license: CC BY-NC-ND 4.0; not to be published
model:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  dtype: bfloat16
  use_peft: true
  lora_r: 32
  lora_alpha: 64
  lora_dropout: 0.0
  lora_target_modules: all-linear
train:
  num_train_epochs: 1
  max_length: 1536
  learning_rate: 1.0e-3
  lr_scheduler_type: linear
  warmup_steps: 2
  per_device_train_batch_size: 1
  bf16: true
  logging_steps: 4
  save_steps: 8
eval:
  baseline: false

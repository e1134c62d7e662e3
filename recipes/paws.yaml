# Needs two CPU cores and 12 GB of memory, for rows of up to 640 tokens.
#   srllm run paws
# Does AMR help Flan-T5 tell paraphrases apart? docs/evidence/paws.md has the answer, and says which rows it is on.
# It takes PAWS-Wiki's own files, and the parser that amr/encoder trains. Without bfloat16, add model.dtype=float32.
output_dir: runs/paws
description: >-
  Flan-T5 met PAWS's training split in its own instruction tuning, so the rows here only adapt it to each kind of prompt.
  The structure is a parser's AMR, described in words.
data:
  builder: gen_sr
  structure: amr_nld  # a raw graph takes nearly twice as many of T5's tokens
  parser: runs/amr-encoder/model
  sr_ratio: 1
  validation_fraction: 0
  tasks:
    - name: paws
      files: {train: paws/dev.tsv, test: paws/test.tsv}
      max_rows: {train: 48, test: 1000}
      template: {system: "{{ instruction }} Answer no or yes."}
model:
  model_name_or_path: google/flan-t5-base  # flan-t5-small is at chance on this task
  dtype: bfloat16
  attn_implementation: eager  # the faster one on a CPU
  use_peft: true
  lora_r: 16
  lora_dropout: 0.0
  lora_target_modules: [q, v]
train:
  learning_rate: 1.0e-3
  num_train_epochs: 1
  per_device_train_batch_size: 4
  warmup_steps: 0.1
  save_strategy: "no"
eval:
  conditions: [amr_nld]
  baseline: false
  batch_size: 8
  decoding: {max_new_tokens: 4}
grid:
  seed: [1, 2, 3]
  shuffled_control: true

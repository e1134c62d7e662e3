# Needs two CPU cores and 6 GB of memory, for rows of up to 256 tokens.
#   srllm run demo
# It takes under five minutes, because it trains with one seed. `'grid.seed=[1,2,3]'` adds two more, as a real study
# should. sample/README.md says how the rows are made.
output_dir: runs/demo
description: >-
  This task is a positive control, built so that the graph holds the answer: "The nurse poked the monk with a fork" does
  not say who had the fork, and its AMR does. It shows the method, and says nothing of real tasks.
data:
  builder: gen_sr
  structure: amr
  sr_ratio: 1
  validation_fraction: 0
  tasks:
    - name: positive_control
      instruction: Which reading is meant?
      inputs: [sentence]
      files: {train: sample/attachment-train.jsonl, test: sample/attachment-test.jsonl}
      credit: srllm's positive control, generated from templates
      license: Apache-2.0
model:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  use_peft: true
  lora_r: 16
  lora_dropout: 0.0
  lora_target_modules: [q_proj, k_proj, v_proj, o_proj]
train:
  learning_rate: 1.5e-3
  num_train_epochs: 1
  per_device_train_batch_size: 4
  warmup_steps: 0.1
  logging_steps: 2
  save_strategy: "no"
eval: {conditions: [amr], baseline: false}
grid:
  seed: [1]
  shuffled_control: true

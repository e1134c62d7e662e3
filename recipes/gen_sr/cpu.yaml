# Needs two CPU cores and 6 GB of memory, for rows of up to 512 tokens.
#   srllm run gen_sr/cpu
# Gen-PST on a sample of SST-2 from raw text, with trees from spaCy.
output_dir: runs/gen-pst-cpu
seed: 42
data:
  builder: gen_sr
  structure: pst
  sr_ratio: 0.5
  parser: spacy
  tasks:
    - {name: sst2, max_rows: {train: 400, test: 200}}
model:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  use_peft: true
  lora_r: 16
  lora_dropout: 0.0
  lora_target_modules: all-linear
train:
  learning_rate: 5.0e-4
  num_train_epochs: 1
  per_device_train_batch_size: 4
  warmup_steps: 0.1

# Two CPU cores. 100 PAWS pairs with a parser's AMRs, from Jin et al. (2024).
output_dir: runs/paws-amr
data:
  builder: gen_sr
  structure: amr
  tasks:
    - name: paws
      files: $SRLLM_TEST_DATA/data/paws_amr/pairs.csv
      test_fraction: 0.3
model:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  use_peft: true
  lora_r: 16
  lora_dropout: 0.0
  lora_target_modules: all-linear
train:
  bf16: false
  learning_rate: 5.0e-4
  num_train_epochs: 1
  per_device_train_batch_size: 4
  warmup_steps: 0.1

# Two CPU cores. SNLI with the parse trees that its makers ship.
output_dir: runs/snli-pst
data:
  builder: gen_sr
  structure: pst
  tasks:
    - name: snli
      files:
        train: $SRLLM_TEST_DATA/data/snli/with_parses/*.train.tsv
        test: $SRLLM_TEST_DATA/data/snli/with_parses/*.dev.tsv
      max_rows: {test: 120}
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

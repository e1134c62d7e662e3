# One CPU core with bfloat16 instructions; on another, add `model.dtype=float32`. Does a parse tree help SmolLM2-135M,
# prompted or tuned? SST-2 has spaCy's trees, and SNLI its makers'.
output_dir: runs/study-pst
data:
  builder: gen_sr
  structure: pst
  sr_ratio: 0.5
  validation_fraction: 0
  parser: spacy
  tasks:
    - name: sst2
      files: {train: $SRLLM_TEST_DATA/data/sst2/train.tsv, test: $SRLLM_TEST_DATA/data/sst2/dev.tsv}
      max_rows: {train: 32, test: 24}
    - name: snli
      files:
        train: $SRLLM_TEST_DATA/data/snli/with_parses/*.train.tsv
        test: $SRLLM_TEST_DATA/data/snli/with_parses/*.dev.tsv
      max_rows: {train: 32, test: 24}
model:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  dtype: bfloat16
  use_peft: true
  lora_r: 16
  lora_dropout: 0.0
  lora_target_modules: all-linear
train:
  learning_rate: 1.0e-3
  num_train_epochs: 1
  per_device_train_batch_size: 4
  warmup_steps: 0.1
eval: {conditions: [pst]}
grid:
  seed: [1, 2, 3]
  shuffled_control: true

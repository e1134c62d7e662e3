# Needs 8 GPUs with 80 GB each, for rows of up to 4,096 tokens.
#   accelerate launch --config_file accelerate_configs/fsdp.yaml -m srllm train study/table-5
#   srllm eval study/table-5
# No one GPU holds this model, so it is scored without a launcher, by one process that spreads it over all of them.
# Llama is gated, OPENAI_API_KEY must be set, and docs/reference/tasks.md names the files that go under data/.
# SR-LLM's table 5: Llama-3.1-70B before and after fine-tuning on half text and half AMR, at the global batch of 1,024.
# The paper does not say whether it tuned all weights. They would not fit these GPUs, so this tunes an adapter. The
# text-only control and two of the seeds are ours.
output_dir: runs/study-table-5
data:
  builder: gen_sr
  structure: amr
  sr_ratio: 0.5
  parser: {server: "https://api.openai.com/v1", name: gpt-4o}
  tasks:
    - {name: paws, max_rows: {train: 10000, validation: 500}}
    - name: logic
      files:
        train: data/logic/synthetic.jsonl
        test: [data/logic/edu_train.csv, data/logic/edu_dev.csv, data/logic/edu_test.csv]
      max_rows: {train: 10000}
      credit: LOGIC (Jin et al. 2022) for the test rows; the others are model-labelled
    - {name: pubmed45, files: data/pubmed45/*.json, test_fraction: 0.25, max_rows: {train: 10000, test: 5000}}
    - {name: wmt16, max_rows: {train: 10000, validation: 500}}
    - {name: spider, schemas: data/spider/tables.json, max_rows: {train: 7000}}
model:
  model_name_or_path: meta-llama/Llama-3.1-70B-Instruct
  dtype: bfloat16
  use_peft: true
  lora_r: 16
  lora_target_modules: all-linear
train:
  optim: adamw_torch
  learning_rate: 1.0e-4
  lr_scheduler_type: cosine
  num_train_epochs: 10
  per_device_train_batch_size: 2
  gradient_accumulation_steps: 64
early_stopping: {patience: 2}
eval: {mode: generate}
grid:
  seed: [42, 43, 44]

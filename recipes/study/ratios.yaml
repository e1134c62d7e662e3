# Needs 8 GPUs with 80 GB each, for rows of up to 2,048 tokens.
#   accelerate launch --config_file accelerate_configs/fsdp.yaml -m srllm run study/ratios
# Llama is gated, OPENAI_API_KEY must be set, and docs/reference/tasks.md names the files that go under data/.
# SR-LLM's appendix C.2: the share of training rows that carry a structure. Its text names 30, 50 and 70%.
output_dir: runs/study-ratios
data:
  builder: gen_sr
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
model: {model_name_or_path: meta-llama/Llama-3.1-8B-Instruct, dtype: bfloat16}
train:
  optim: adamw_torch
  learning_rate: 1.0e-4
  lr_scheduler_type: cosine
  num_train_epochs: 10
  per_device_train_batch_size: 16
  gradient_accumulation_steps: 8
early_stopping: {patience: 2}
eval: {mode: generate, baseline: false}
grid:
  data.structure: [amr, pst, fol]
  data.sr_ratio: [0.3, 0.5, 0.7, 1]
  seed: [42, 43, 44]

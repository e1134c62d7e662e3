# Needs 8 GPUs with 80 GB each, for rows of up to 2,048 tokens.
#   accelerate launch --config_file accelerate_configs/fsdp.yaml -m srllm run study/table-2
# Llama is gated, OPENAI_API_KEY must be set, and docs/reference/tasks.md names the files that go under data/.
# SR-LLM's table 2: joint fine-tuning on text, on structures, or on half of each, scored with and without the structure.
# The paper has one seed and no shuffled control. With both, this is 39 trainings; `seed=42 grid.shuffled_control=false`
# makes it the paper's 7.
output_dir: runs/study-table-2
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
    - {name: ag_news, max_rows: {train: 10000}}
    - name: wic
      files:
        train: data/wic/train/train.data.txt
        validation: data/wic/dev/dev.data.txt
        test: data/wic/test/test.data.txt
      max_rows: {train: 5066, validation: 500, test: 1048}
    - {name: snli, max_rows: {train: 10000, validation: 500}}
    - {name: conll2003, max_rows: {train: 10000, validation: 500}}
    - {name: sst2, max_rows: {train: 10000}}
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
eval: {mode: generate}
grid:
  data.structure: [amr, pst, fol]
  data.sr_ratio: [0, 0.5, 1]
  seed: [42, 43, 44]
  shuffled_control: true

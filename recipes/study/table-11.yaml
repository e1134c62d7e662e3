# Needs 8 GPUs with 80 GB each, for rows of up to 2,048 tokens.
#   accelerate launch --config_file accelerate_configs/fsdp.yaml -m srllm run study/table-11
# Llama is gated, OPENAI_API_KEY must be set, and docs/reference/tasks.md names the files that go under data/.
# SR-LLM's table 11: continued pretraining on structures, fine-tuning, and one after the other. The paper pretrains on
# 1 GB of other structures, with settings that it does not give. Here it is one pass over the training rows' own; name a
# corpus under `pretrain.files` if you have one. The paper does not name its five tasks: these are its appendix C.2's.
output_dir: runs/study-table-11
data:
  builder: gen_sr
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
model: {model_name_or_path: meta-llama/Llama-3.1-8B-Instruct, dtype: bfloat16}
pretrain:
  optim: adamw_torch
  learning_rate: 1.0e-4
  lr_scheduler_type: cosine
  num_train_epochs: 1
  per_device_train_batch_size: 16
  gradient_accumulation_steps: 8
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
  data.structure: [amr, fol, pst]
  training:
    sft: {pretrain: null}
    pretrain: {train: null, early_stopping: null}
    both: {}
  seed: [42, 43, 44]

# Needs 8 GPUs with 80 GB each, for rows of up to 2,048 tokens.
#   accelerate launch --config_file accelerate_configs/fsdp.yaml -m srllm run gen_sr/llama-3.1-8b
# The model is gated: accept its licence on the Hub and set HF_TOKEN.
# SR-LLM's joint mixture of ten tasks (table 10) with its settings (appendix A.2). The paper does not say whether it
# tuned all weights, nor its patience. Its structures came from GPT-4o, so building calls that API: set OPENAI_API_KEY,
# or name another parser. Four tasks need files under data/; docs/reference/tasks.md says which.
output_dir: runs/gen-amr-llama-3.1-8b
seed: 42
data:
  builder: gen_sr
  structure: amr
  sr_ratio: 0.5
  parser:
    model: {server: "https://api.openai.com/v1", name: gpt-4o}
  tasks:
    - {name: paws, max_rows: {train: 10000, validation: 500}}
    - {name: snli, max_rows: {train: 10000, validation: 500}}
    - {name: wmt16, max_rows: {train: 10000, validation: 500}}
    - {name: conll2003, max_rows: {train: 10000, validation: 500}}
    # Training rows come from `srllm synthesize --rows 10500`, of which 500 are held out, so all of the makers' rows
    # can be tested. Give it their three files with --exclude.
    - name: logic
      files:
        train: data/logic/synthetic.jsonl
        test: [data/logic/edu_train.csv, data/logic/edu_dev.csv, data/logic/edu_test.csv]
      max_rows: {train: 10000}
      credit: LOGIC (Jin et al. 2022) for the test rows; the others are model-labelled
    - {name: sst2, max_rows: {train: 10000}}
    - name: pubmed45
      files: data/pubmed45/*.json
      test_fraction: 0.25
      max_rows: {train: 10000, test: 5000}
    - name: wic
      files:
        train: data/wic/train/train.data.txt
        validation: data/wic/dev/dev.data.txt
        test: data/wic/test/test.data.txt
      max_rows: {train: 5066, validation: 500, test: 1048}
    # Validating on the makers' further rows leaves all 7,000 of the main ones to train on.
    - name: spider
      files:
        train: data/spider/train_spider.json
        validation: data/spider/train_others.json
        test: data/spider/dev.json
      schemas: data/spider/tables.json
      max_rows: {train: 7000, validation: 500}
    - {name: ag_news, max_rows: {train: 10000}}
model:
  model_name_or_path: meta-llama/Llama-3.1-8B-Instruct
  dtype: bfloat16
train:
  optim: adamw_torch
  learning_rate: 1.0e-4
  lr_scheduler_type: cosine
  num_train_epochs: 10
  per_device_train_batch_size: 16
  gradient_accumulation_steps: 8
early_stopping: {patience: 2}

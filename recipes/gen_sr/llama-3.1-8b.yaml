# 8 GPUs of 80 GB, with accelerate_configs/fsdp.yaml or zero3.yaml. The model is gated: accept its terms and log in.
# SR-LLM's settings (appendix A.2) on three of its tasks. The paper does not say whether it tuned all weights, nor
# its patience. Its structures came from GPT-4o, so building calls that API: set OPENAI_API_KEY, or name another parser.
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
    - {name: sst2, max_rows: {train: 10000, validation: 500}}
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

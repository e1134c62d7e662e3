# Needs 8 GPUs with 80 GB each, for rows of up to 4,096 tokens.
#   accelerate launch --config_file accelerate_configs/fsdp.yaml -m srllm run study/table-6
# Llama is gated, and OPENAI_API_KEY must be set.
# SR-LLM's table 6: SuperGLUE's validation rows, prompted with text, AMR or its description, and fine-tuned on half text
# and half AMR. The paper gives no training sizes here, so each task has the cap of its other tasks.
output_dir: runs/study-table-6
data:
  builder: gen_sr
  parser: {server: "https://api.openai.com/v1", name: gpt-4o}
  refiner: {server: "https://api.openai.com/v1", name: gpt-4o-mini}
  tasks:
    - {name: boolq, max_rows: &cap {train: 10000}}
    - {name: cb, max_rows: *cap}
    - {name: copa, max_rows: *cap}
    - {name: multirc, max_rows: *cap}
    - {name: record, max_rows: *cap}
    - {name: rte, max_rows: *cap}
    - {name: superglue_wic, max_rows: *cap}
    - {name: wsc, max_rows: *cap}
model: {model_name_or_path: meta-llama/Llama-3.1-8B-Instruct, dtype: bfloat16}
train:
  optim: adamw_torch
  learning_rate: 1.0e-4
  lr_scheduler_type: cosine
  num_train_epochs: 10
  per_device_train_batch_size: 8
  gradient_accumulation_steps: 16
early_stopping: {patience: 2}
eval: {mode: generate}
grid:
  method:
    prompted: {data.structure: [amr, amr_nld], data.sr_ratio: 0, train: null, early_stopping: null}
    tuned: {data.structure: amr, data.sr_ratio: 0.5, data.refiner: null, eval.baseline: false}
  seed: [42, 43, 44]

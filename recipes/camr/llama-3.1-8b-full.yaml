# Needs 8 GPUs with 80 GB each.
#   accelerate launch --config_file accelerate_configs/fsdp.yaml -m srllm run camr/llama-3.1-8b-full
# The model is gated: accept its licence on the Hub and set HF_TOKEN.
# Values marked `paper` are those of section 3.1 of the Chinese AMR paper in docs/evidence/papers.md. The rest are ours.
output_dir: runs/camr-llama-3.1-8b-full
seed: 42
overlong: skip
data:
  builder: camr
  files: {train: camrp/train.txt, test: camrp/dev.txt}  # your own copy of the corpus
  validation_fraction: 0
  credit: The CAMRP shared task's corpus (Chinese AMR)
  license: Licensed by the LDC; not to be published
model:
  model_name_or_path: meta-llama/Llama-3.1-8B-Instruct  # paper
  dtype: bfloat16
train:
  num_train_epochs: 5  # paper
  max_length: 2048  # paper
  optim: adamw_torch_fused  # paper: AdamW
  learning_rate: 2.0e-5  # our pick; the paper chooses among 2e-5, 3e-5, 5e-5, 8e-5 and 1e-4
  lr_scheduler_type: cosine  # paper
  warmup_steps: 0.1  # paper: a tenth of the steps
  per_device_train_batch_size: 2
  gradient_accumulation_steps: 1
  activation_checkpointing: true
  bf16: true
eval:
  baseline: false
  decoding: {max_new_tokens: 2048}

# Needs one GPU with 80 GB.
#   srllm run coref/qwen3-14b-lora-whole
# The paper's method: one prompt a document.
# Values marked `paper` are those of section 3.1 of the Chinese AMR paper in docs/evidence/papers.md. The rest are ours.
output_dir: runs/coref-qwen3-14b-lora-whole
seed: 42
data:
  builder: coref
  files: camrp/documents/*.txt  # your own copy of the corpus
  chains: camrp/chains.txt
  test_fraction: 0.1
  validation_fraction: 0
  tokenizer: Qwen/Qwen3-14B
  window: 8192  # paper
  whole_documents: true  # paper
  overlong: skip  # the paper cuts a longer document off; here it is left out of training, and scores nothing
  credit: The CAMRP 2025 shared task's corpus (Chinese AMR)
  license: Licensed by the LDC; not to be published
model:
  model_name_or_path: Qwen/Qwen3-14B  # one of the paper's parsers; it does not say which model resolved coreference
  dtype: bfloat16
  use_peft: true  # paper
  lora_r: 32  # paper, for parsing; it gives no other rank
  lora_alpha: 64
  lora_dropout: 0.05
  lora_target_modules: all-linear
train:
  num_train_epochs: 5  # paper
  max_length: 8192  # paper
  optim: adamw_torch_fused  # paper: AdamW
  learning_rate: 3.0e-5  # paper
  lr_scheduler_type: cosine  # paper
  warmup_steps: 0.1  # paper: a tenth of the steps
  per_device_train_batch_size: 1
  gradient_accumulation_steps: 4
  activation_checkpointing: true
  bf16: true
eval:
  baseline: false
  batch_size: 8

# Needs one GPU with 48 GB.
#   srllm run camr/submission
# From the shared task's files to a submission. docs/guides/train-a-parser.md explains `predict`.
# Values marked `paper` are those of section 3.1 of the Chinese AMR paper in docs/evidence/papers.md. The rest are ours.
output_dir: runs/camr-submission
seed: 42
overlong: skip
data:
  builder: camr
  files: {train: camrp/train.txt, test: camrp/dev.txt}  # your own copy of the corpus
  validation_fraction: 0
  credit: The CAMRP shared task's corpus (Chinese AMR)
  license: Licensed by the LDC; not to be published
model:
  model_name_or_path: Qwen/Qwen3-14B  # paper
  dtype: bfloat16
  use_peft: true
  lora_r: 32  # paper
  lora_alpha: 64
  lora_dropout: 0.05
  lora_target_modules: all-linear
train:
  num_train_epochs: 8  # paper
  max_length: 2048  # paper
  optim: adamw_torch_fused  # paper: AdamW
  learning_rate: 1.0e-4  # our pick; the paper chooses among 2e-5, 3e-5, 5e-5, 8e-5 and 1e-4
  lr_scheduler_type: cosine  # paper
  warmup_steps: 0.1  # paper: a tenth of the steps
  per_device_train_batch_size: 4
  gradient_accumulation_steps: 4
  activation_checkpointing: true
  bf16: true
eval:
  baseline: false
  batch_size: 8
  decoding: {max_new_tokens: 2048}
predict:
  input: camrp/test_a.txt  # tokenised sentences, with their ids
  # More voters: the models of other runs, and files that other systems wrote for the same input.
  # models:
  #   - {model: runs/camr-qwen2.5-14b-lora/model, decoding: {max_new_tokens: 2048}}
  #   - {model: runs/camr-glm-4-9b-lora/model, decoding: {max_new_tokens: 2048}}
  # outputs: [other-systems/*.txt]
  # The paper's agents, for the graphs that rules cannot settle. They send your sentences to that server.
  # agents:
  #   model: {server: https://api.openai.com/v1, name: gpt-4.1-mini}  # paper

# Needs one GPU with 24 GB, for rows of up to 512 tokens.
#   srllm run amr/amrbart-simplewiki
# AMRS³'s own generator (section 4.2): AMRBART tuned on its own parses of Simple English Wikipedia, with masked names.
# The paper holds out 5,000 sentences and gives no training settings, so these are ours. Its dump is of January 2023.
output_dir: runs/amrbart-simplewiki
seed: 42
overlong: skip
data:
  builder: amr
  direction: generate
  variables: true
  silver:
    dataset: {path: wikimedia/wikipedia, name: 20231101.simple}
    max_sentences: 200000
    parser: xfbai/AMRBART-large-finetuned-AMR3.0-AMRParsing-v2
  test_fraction: 0.025
  validation_fraction: 0.005
  credit: Simple English Wikipedia
  license: cc-by-sa-3.0
model: xfbai/AMRBART-large-finetuned-AMR3.0-AMR2Text-v2
train:
  learning_rate: 1.0e-5
  num_train_epochs: 1
  per_device_train_batch_size: 16
  activation_checkpointing: true
  warmup_steps: 200

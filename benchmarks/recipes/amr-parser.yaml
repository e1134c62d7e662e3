# flan-t5-small as a parser, on the open AMR corpora. It needs SRLLM_TEST_DATA.
output_dir: runs/amr-parser
seed: 42
unspellable: skip
overlong: skip
data:
  builder: amr
  direction: parse
  files:
    train:
      - $SRLLM_TEST_DATA/data/amr-little-prince/amr-bank-struct-v1.6-training.txt
      - $SRLLM_TEST_DATA/data/amr-bio/amr-release-dev-bio.txt
      - $SRLLM_TEST_DATA/data/massive-amr/massive_amr.txt
      - $SRLLM_TEST_DATA/data/qald9-amr/qald-9-amr-*.txt
    test: $SRLLM_TEST_DATA/data/amr-little-prince/amr-bank-struct-v1.6-dev.txt
  validation_fraction: 0.02
  credit: The Little Prince and Bio AMR (the AMR Bank team), MASSIVE-AMR (Amazon), QALD-9-AMR (IBM)
  license: other
model: google/flan-t5-small
train:
  learning_rate: 1.0e-3
  num_train_epochs: 8
  per_device_train_batch_size: 16
  warmup_steps: 0.03
  max_length: 256
  logging_steps: 50
  save_strategy: epoch
eval:
  baseline: false
  decoding: {max_new_tokens: 256}

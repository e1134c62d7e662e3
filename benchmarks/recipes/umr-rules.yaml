# No model: a few seconds. The coreference rules on the Chinese UMR documents that they were not designed on.
output_dir: runs/umr-rules
data:
  builder: coref
  files:
    test: $SRLLM_TEST_DATA/data/umr-chinese/*[02468].umr

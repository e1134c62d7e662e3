# Two CPU cores. One prompting strategy on 12 rows of SST-2, as text and with spaCy's trees.
output_dir: runs/prompting
data:
  builder: gen_sr
  structure: pst
  parser: spacy
  tasks:
    - name: sst2
      files:
        train: $SRLLM_TEST_DATA/data/sst2/train.tsv
        test: $SRLLM_TEST_DATA/data/sst2/dev.tsv
      max_rows: {train: 32, test: 12}
model: HuggingFaceTB/SmolLM2-135M-Instruct
eval:
  prompting: zero_shot
  decoding: {max_new_tokens: 16}

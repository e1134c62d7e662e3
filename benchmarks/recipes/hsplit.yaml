# Two CPU cores. For amrs3_copy, train the parser first (docs/guides/train-a-parser.md), or add data.variants=null.
output_dir: runs/hsplit
data:
  builder: simplify
  corpus: hsplit
  # ASSET has HSplit's sentences with their capitals.
  sentences: $SRLLM_TEST_DATA/data/asset/asset.test.orig
  references: $SRLLM_TEST_DATA/data/hsplit/HSplit?_full
  outputs:
    dissim: $SRLLM_TEST_DATA/data/hsplit/outputs/dissim.txt
    dss: $SRLLM_TEST_DATA/data/hsplit/outputs/DSS_all
  methods: [syntax]
  variants:
    amrs3_copy: {method: amrs3, realiser: copy}
  parser: runs/amr-encoder/model
  guard: true
  bertscore: {model_type: FacebookAI/roberta-base}

# Two CPU cores, after amr-parser.yaml and amr-generator.yaml have trained their models.
output_dir: runs/hsplit-generator
data:
  builder: simplify
  corpus: hsplit
  sentences: $SRLLM_TEST_DATA/data/hsplit/test.8turkers.tok.norm
  references: $SRLLM_TEST_DATA/data/hsplit/HSplit1_full
  outputs:
    dissim: $SRLLM_TEST_DATA/data/hsplit/outputs/dissim.txt
    dss: $SRLLM_TEST_DATA/data/hsplit/outputs/DSS_all
  methods: [amrs3]
  variants:
    amrs3_no_rule3: {method: amrs3, rule3: false}
  parser: {model: runs/amr-parser/model, retries: 0, decoding: {max_new_tokens: 256}}
  generator: {model: runs/amr-generator/model, decoding: {max_new_tokens: 128}}
  bertscore: {model_type: FacebookAI/roberta-base}

# Two CPU cores, after amr-parser.yaml and amr-generator.yaml have trained their models.
output_dir: runs/websplit
data:
  builder: simplify
  corpus: websplit
  # The published DSS output is for an earlier test set, of 554 sentences.
  sentences: $SRLLM_TEST_DATA/data/websplit/test.v1.0.complex.txt
  methods: [amrs3]
  variants:
    amrs3_no_rule3: {method: amrs3, rule3: false}
  parser: {model: runs/amr-parser/model, retries: 0, decoding: {max_new_tokens: 256}}
  generator: {model: runs/amr-generator/model, decoding: {max_new_tokens: 128}}
  bertscore: {model_type: FacebookAI/roberta-base}

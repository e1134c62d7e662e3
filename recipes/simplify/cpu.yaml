# Needs one CPU core and 2 GB of memory, for rows of up to 128 tokens.
#   srllm run simplify/cpu
# A small chat model beside the exact copy, on 12 sentences that come with srllm.
# For AMRS³ and the prompts that show a graph, name a parser and a generator: see docs/guides/simplify.md.
output_dir: runs/simplify-cpu
data:
  builder: simplify
  corpus: sample
  sentences: ../sample/long-sentences.txt
  credit: Written for srllm by a language model
  license: Apache-2.0
  methods: [vanilla]
  bertscore: {model_type: FacebookAI/roberta-base}
model: HuggingFaceTB/SmolLM2-135M-Instruct
eval:
  decoding: {max_new_tokens: 128}

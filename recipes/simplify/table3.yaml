# One GPU of 40 GB. Llama 3 is gated: accept its terms and log in. This recipe's models have not been run with srllm.
# Tables 3 and 4 of AMRS³ on WebSplit's test sentences, which you supply: the six prompts, and AMRCoC's checks.
# For GPT-3.5, set OPENAI_API_KEY and add: 'model={server: "https://api.openai.com/v1", name: gpt-3.5-turbo-0125}'
output_dir: runs/simplify-table3
data:
  builder: simplify
  corpus: websplit
  sentences: test.complex
  methods: [vanilla, amr, subgraphs, entities, predicates, amrcoc]
model: meta-llama/Meta-Llama-3-8B-Instruct
eval:
  # Without the copy, each prompt is tested against the one that has no AMR.
  conditions: [vanilla, amr, subgraphs, entities, predicates, amrcoc]

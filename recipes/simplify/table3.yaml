# Needs one GPU with 40 GB, for rows of up to 2,048 tokens.
#   srllm run simplify/table3
# The model is gated: accept its licence on the Hub and set HF_TOKEN.
# Tables 3 and 4 of AMRS³ on WebSplit's test sentences, which you supply: the six prompts, and AMRCoC's checks.
# In place of the paper's GPT-3.5, set OPENAI_API_KEY and add
# 'model={server: "https://api.openai.com/v1", name: gpt-4.1-mini}'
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

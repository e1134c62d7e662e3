# Needs one GPU with 40 GB, for rows of up to 2,048 tokens.
#   srllm run simplify/table2
# The model is gated: accept its licence on the Hub and set HF_TOKEN.
# Table 2 of AMRS³ on WebSplit's test sentences, which you supply. The parser, the generator and BERTScore's model are
# the paper's by default. Add the other rows from their own outputs: 'data.outputs={abcd: abcd.txt, dissim: dissim.txt}'
# In place of the paper's GPT-3.5, set OPENAI_API_KEY and add
# 'model={server: "https://api.openai.com/v1", name: gpt-4.1-mini}'
output_dir: runs/simplify-table2
data:
  builder: simplify
  corpus: websplit
  sentences: test.complex
  methods: [amrs3, vanilla]
  variants:
    amrs3_no_rule3: {method: amrs3, rule3: false}
model: meta-llama/Meta-Llama-3-8B-Instruct

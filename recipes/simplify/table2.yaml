# One GPU of 40 GB. Llama 3 is gated: accept its terms and log in. This recipe's models have not been run with srllm.
# Table 2 of AMRS³ on WebSplit's test sentences, which you supply. The parser, the generator and BERTScore's model are
# the paper's by default. Add the other rows from their own outputs: 'data.outputs={abcd: abcd.txt, dissim: dissim.txt}'
# For GPT-3.5, set OPENAI_API_KEY and add: 'model={server: "https://api.openai.com/v1", name: gpt-3.5-turbo-0125}'
output_dir: runs/simplify-table2
data:
  builder: simplify
  corpus: websplit
  sentences: test.complex
  methods: [amrs3, vanilla]
  variants:
    amrs3_no_rule3: {method: amrs3, rule3: false}
model: meta-llama/Meta-Llama-3-8B-Instruct

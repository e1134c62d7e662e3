# Needs one GPU with 24 GB, for rows of up to 2,048 tokens.
#   srllm run study/table-8 eval.batch_size=4
# Llama is gated, OPENAI_API_KEY must be set, and docs/reference/tasks.md names the files that go under data/.
# SR-LLM's table 8: what described AMR adds to chain of thought, tree of thoughts and self-reflection.
output_dir: runs/study-table-8
data:
  builder: gen_sr
  structure: amr_nld
  sr_ratio: 0  # nothing is trained, so only the test rows are parsed
  parser: {server: "https://api.openai.com/v1", name: gpt-4o}
  refiner: {server: "https://api.openai.com/v1", name: gpt-4o-mini}
  tasks:
    - paws
    - logic
    - {name: pubmed45, files: data/pubmed45/*.json, test_fraction: 0.25, max_rows: {test: 5000}}
    - ag_news
    - wic
    - snli
    - conll2003
    - sst2
    - wmt16
    - {name: spider, schemas: data/spider/tables.json}
model: {model_name_or_path: meta-llama/Llama-3.1-8B-Instruct, dtype: bfloat16}
eval: {mode: generate}
grid:
  eval.prompting: [chain_of_thought, tree_of_thoughts, self_reflection]
  shuffled_control: true

# Needs one GPU with 24 GB, for rows of up to 2,048 tokens.
#   srllm run study/table-9 eval.batch_size=4
# Llama is gated, OPENAI_API_KEY must be set, and docs/reference/tasks.md names the files that go under data/.
# SR-LLM's table 9: described AMR against one to three paraphrases. The paper's paraphrases are GPT-4o mini's; here the
# scored model writes its own.
output_dir: runs/study-table-9
data:
  builder: gen_sr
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
  method:
    amr-nld: {data.structure: amr_nld}
    paraphrase-1: {eval.prompting: {name: paraphrase, count: 1}}
    paraphrase-2: {eval.prompting: {name: paraphrase, count: 2}}
    paraphrase-3: {eval.prompting: {name: paraphrase, count: 3}}

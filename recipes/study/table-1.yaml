# Needs one GPU with 24 GB, for rows of up to 2,048 tokens.
#   srllm run study/table-1 eval.batch_size=4
# Llama is gated, OPENAI_API_KEY must be set, and docs/reference/tasks.md names the files that go under data/.
# SR-LLM's table 1: prompting three models with text, a raw structure or its description. The one-shot examples come
# from 256 training rows a task.
output_dir: runs/study-table-1
data:
  builder: gen_sr
  parser: {server: "https://api.openai.com/v1", name: gpt-4o}
  refiner: {server: "https://api.openai.com/v1", name: gpt-4o-mini}
  tasks:
    - {name: paws, max_rows: &examples {train: 256, validation: 1}}
    - {name: logic, max_rows: *examples}
    - {name: pubmed45, files: data/pubmed45/*.json, test_fraction: 0.25, max_rows: {train: 256, test: 5000}}
    - {name: ag_news, max_rows: *examples}
    - {name: wic, max_rows: *examples}
    - {name: snli, max_rows: *examples}
    - {name: conll2003, max_rows: *examples}
    - {name: sst2, max_rows: *examples}
    - {name: wmt16, max_rows: *examples}
    - {name: spider, schemas: data/spider/tables.json, max_rows: *examples}
eval: {mode: generate}
grid:
  model:
    llama-3.1-8b: {model: {model_name_or_path: meta-llama/Llama-3.1-8B-Instruct, dtype: bfloat16}}
    # The paper has gpt-3.5-turbo here, whose shutdown OpenAI announced for 2026-10-23.
    gpt-4.1-mini: {model: {server: "https://api.openai.com/v1", name: gpt-4.1-mini}}
    gpt-4o-mini: {model: {server: "https://api.openai.com/v1", name: gpt-4o-mini}}
  eval.prompting: [chain_of_thought, one_shot]
  data.structure: [amr, pst, fol, amr_nld, pst_nld, fol_nld]

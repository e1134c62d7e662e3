# Needs one GPU with 24 GB, for rows of up to 2,048 tokens.
#   srllm run study/combinations eval.batch_size=4
# Llama is gated, OPENAI_API_KEY must be set, and docs/reference/tasks.md names the files that go under data/.
# SR-LLM's appendix C.1: one, two or three structures in a prompt, raw and described.
output_dir: runs/study-combinations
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
eval: {mode: generate, prompting: chain_of_thought}
grid:
  model:
    llama-3.1-8b: {model: {model_name_or_path: meta-llama/Llama-3.1-8B-Instruct, dtype: bfloat16}}
    # The paper has gpt-3.5-turbo here, whose shutdown OpenAI announced for 2026-10-23.
    gpt-4.1-mini: {model: {server: "https://api.openai.com/v1", name: gpt-4.1-mini}}
    gpt-4o-mini: {model: {server: "https://api.openai.com/v1", name: gpt-4o-mini}}
  data.structure: [
    amr, pst, fol, amr+pst, amr+fol, pst+fol, amr+pst+fol,
    amr_nld, pst_nld, fol_nld,
    amr_nld+pst_nld, amr_nld+fol_nld, pst_nld+fol_nld, amr_nld+pst_nld+fol_nld,
  ]

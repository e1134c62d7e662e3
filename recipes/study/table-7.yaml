# Needs one GPU with 24 GB, for rows of up to 2,048 tokens.
#   srllm run study/table-7 eval.batch_size=4
# Llama is gated, OPENAI_API_KEY must be set, and docs/reference/tasks.md names the files that go under data/.
# SR-LLM's table 7: described AMR against AMRCoT (raw AMR), AMRCoC and SENSE.
output_dir: runs/study-table-7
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
    amrcot: {data.structure: amr}
    amrcoc: {data.structure: amr, eval.prompting: amrcoc}
    sense: {eval.prompting: sense}
    amr-nld: {data.structure: amr_nld}

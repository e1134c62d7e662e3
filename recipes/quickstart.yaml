# Needs two CPU cores and 4 GB of memory, for rows of up to 256 tokens.
#   srllm run quickstart
# It takes a few minutes. The sample is model-written and model-labelled: it shows the job, and is no benchmark.
output_dir: runs/quickstart
seed: 42
data:
  builder: gen_sr
  structure: [amr, pst, fol]
  sr_ratio: 0.5
  tasks:
    - name: sentiment
      instruction: Is the review positive or negative?
      inputs: [sentence]
      files: {train: sample/sentiment-train.jsonl, test: sample/sentiment-test.jsonl}
      credit: srllm's sample, model-written and model-labelled
      license: Apache-2.0
    - name: paraphrase
      instruction: Do the two sentences mean the same?
      inputs: [first, second]
      files: {train: sample/paraphrase-train.jsonl, test: sample/paraphrase-test.jsonl}
      credit: srllm's sample, model-written and model-labelled
      license: Apache-2.0
model:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  use_peft: true
  lora_r: 16
  lora_dropout: 0.0
  lora_target_modules: all-linear
train:
  learning_rate: 5.0e-4
  num_train_epochs: 1
  per_device_train_batch_size: 4
  warmup_steps: 0.1

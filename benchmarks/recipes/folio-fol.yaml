# Two CPU cores. FOLIO with its premises' formulas; its training file has none for the conclusions.
output_dir: runs/folio-fol
data:
  builder: gen_sr
  structure: fol
  tasks:
    - name: folio
      instruction: Given the premises, is the conclusion true, false or unknown?
      inputs: [premises, conclusion]
      structured_inputs: [premises]
      labels: {"True": "true", "False": "false", Unknown: unknown, Uncertain: unknown}
      files:
        train: $SRLLM_TEST_DATA/data/folio/folio-train.jsonl
        test: $SRLLM_TEST_DATA/data/folio/folio-validation.jsonl
      max_rows: {train: 200, test: 80}
      credit: FOLIO v0.0 (Han et al. 2022)
      license: CC BY-SA 4.0
model:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  use_peft: true
  lora_r: 16
  lora_dropout: 0.0
  lora_target_modules: all-linear
train:
  bf16: false
  learning_rate: 5.0e-4
  num_train_epochs: 1
  per_device_train_batch_size: 4
  warmup_steps: 0.1

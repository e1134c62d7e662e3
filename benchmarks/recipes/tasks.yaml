# One CPU core. SmolLM2-135M, untuned and generating, on a sample of each built-in task that has reference files.
output_dir: runs/tasks
data:
  builder: gen_sr
  tasks:
    - {name: paws, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/paws/test.tsv}}
    - {name: snli, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/snli/subset_kaushik/test.tsv}}
    # Popović's selection from newstest2016 has systems' outputs between the source and the reference.
    - name: wmt16
      max_rows: 24
      files: {test: $SRLLM_TEST_DATA/data/wmt16/newstest2016.en-de.popovic.tsv}
      columns: {3: english, 6: german}
    - name: conll2003
      max_rows: 24
      files: {test: $SRLLM_TEST_DATA/data/wikigold/wikigold.conll.txt}
      credit: WikiGold (Balasuriya et al. 2009), which has the four types of CoNLL-2003 and stands in for it
      license: CC BY 4.0
    - {name: logic, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/logic/edu_test.csv}}
    - {name: sst2, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/sst2/dev.tsv}}
    - {name: wic, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/wic/test/test.data.txt}}
    - name: spider
      max_rows: 24
      files: {test: $SRLLM_TEST_DATA/data/spider/dev.json}
      schemas: $SRLLM_TEST_DATA/data/spider/tables.json
    - {name: ag_news, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/ag_news/test.csv}}
    - {name: boolq, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/superglue/BoolQ/val.jsonl}}
    - {name: cb, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/superglue/CB/val.jsonl}}
    - {name: copa, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/superglue/COPA/val.jsonl}}
    - {name: multirc, max_rows: 30, files: {test: $SRLLM_TEST_DATA/data/superglue/MultiRC/val.jsonl}}
    # The reference files have only ReCoRD's training rows. Nothing is trained here.
    - {name: record, max_rows: 16, files: {test: $SRLLM_TEST_DATA/data/superglue/ReCoRD/train.jsonl}}
    - {name: rte, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/superglue/RTE/val.jsonl}}
    - {name: superglue_wic, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/superglue/WiC/val.jsonl}}
    - {name: wsc, max_rows: 24, files: {test: $SRLLM_TEST_DATA/data/superglue/WSC/val.jsonl}}
model: HuggingFaceTB/SmolLM2-135M-Instruct
eval:
  mode: generate
  batch_size: 24
  decoding: {max_new_tokens: 64}

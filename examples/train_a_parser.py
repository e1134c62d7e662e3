"""Train a Chinese AMR parser on a CPU, score it, and parse new sentences with it.

The corpus is yours to supply. docs/guides/train-a-parser.md says where to get the Little Prince corpus, which is free.
"""

import argparse

import srllm

options = argparse.ArgumentParser(description=__doc__)
options.add_argument("train", help="CAMR graphs with their sentences, such as blj_train.txt")
options.add_argument("test", help="the same, to score on")
options.add_argument("--encoder", default="google-bert/bert-base-chinese")
options.add_argument("--epochs", type=int, help="by default, the recipe's own")
arguments = options.parse_args()

overrides = {
    "data.files": {"train": arguments.train, "test": arguments.test},
    "model.model_name_or_path": arguments.encoder,
}
if arguments.epochs:
    overrides["train.num_train_epochs"] = arguments.epochs
run = srllm.run("camr/encoder", overrides)
print(run, end="\n\n")

# Raw Chinese is split into words as the training corpus splits them. Words with spaces between them stay as they are.
parser = srllm.load_parser("camr", run.model)
graphs = parser(["小猫在窗台上睡觉。", "我想看一本书。"])
print(*graphs, sep="\n\n")

# The ten columns that the CAMRP shared task takes.
srllm.dump_graphs(graphs, "submission.tsv", format="tuples")

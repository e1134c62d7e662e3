"""Train a Chinese AMR parser on a CPU, score it, and parse new sentences with it.

The corpus is yours to supply. docs/camr.md says where to get the Little Prince corpus, which is free.
"""

import argparse

import srllm

options = argparse.ArgumentParser(description=__doc__)
options.add_argument("train", help="CAMR graphs with their sentences, such as blj_train.txt")
options.add_argument("test", help="the same, to score on")
options.add_argument("--encoder", default="google-bert/bert-base-chinese")
options.add_argument("--epochs", type=int, default=20)
arguments = options.parse_args()

run = srllm.run(
    "camr/encoder",
    {
        "data.files": {"train": arguments.train, "test": arguments.test},
        "model.model_name_or_path": arguments.encoder,
        "train.num_train_epochs": arguments.epochs,
    },
)
print(run, end="\n\n")

parser = srllm.load_parser("camr", run.model)
graphs = parser(["小猫 在 窗台 上 睡觉 。", "我 想 看 一 本 书 。"])
print(*graphs, sep="\n\n")

# The ten columns that the CAMRP shared task takes.
srllm.dump_graphs(graphs, "submission.tsv", format="tuples")

"""Have a released commit make a small run folder for each builder, and pack each with its inputs and its cache.

    python -m tests.released.make_runs CHECKOUT_OF_THE_RELEASE tests/released/format-N

The archives are never made again once their format is released. They hold no trained weights: every tensor is set to
zero after scoring, so a release that trains or scores again, where it should reuse, gets other scores.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.support import amr_corpus, camr_corpus, coref
from tests.support.recipes import reviews, write_csv
from tests.support.tiny import save_tiny_encoder, save_tiny_model

#: A dataset's fingerprint holds the absolute paths of its inputs. This one is the same wherever the test runs.
HERE = "/proc/self/cwd"
#: A model folder's fingerprint holds the time at which each file was written.
WRITTEN_AT = 1_000_000_000

MEMORISE = {"max_steps": 150, "per_device_train_batch_size": 6, "learning_rate": 0.01, "bf16": False}
SHORT = {"decoding": {"max_new_tokens": 8}}


def gen_sr():
    write_csv(Path("train.csv"), reviews(40))
    write_csv(Path("test.csv"), reviews(8, start=1000))
    files = {"train": f"{HERE}/train.csv", "test": f"{HERE}/test.csv"}
    task = {"name": "reviews", "instruction": "Up?", "inputs": ["text"], "files": files}
    return {"data": {"builder": "gen_sr", "structure": ["amr", "fol_nld"], "tasks": [task]}, "train": MEMORISE}


def prompting():
    return gen_sr() | {"eval": {"prompting": {"name": "chain_of_thought", "max_new_tokens": 4}}}


def study():
    recipe = gen_sr()
    recipe["data"]["structure"] = "pst"
    return recipe | {"train": MEMORISE | {"max_steps": 30}, "grid": {"seed": [1, 2]}}


def amr():
    amr_corpus.write_corpus(Path("corpus.amr"))
    files = dict.fromkeys(("train", "test"), f"{HERE}/corpus.amr")
    data = {"builder": "amr", "files": files, "validation_fraction": 0, "instruction": "Parse."}
    return {"data": data, "train": MEMORISE, "eval": {"decoding": {"max_new_tokens": 80}}}


def camr():
    camr_corpus.write_corpus(Path("corpus.txt"))
    files = dict.fromkeys(("train", "test"), f"{HERE}/corpus.txt")
    data = {"builder": "camr", "files": files, "validation_fraction": 0}
    return {"data": data, "train": MEMORISE, "eval": {"baseline": False, "decoding": {"max_new_tokens": 160}}}


def coreference():
    coref.save(Path(), "story.umr", coref.UMR)
    files = dict.fromkeys(("train", "test"), f"{HERE}/story.umr")
    data = {"builder": "coref", "files": files, "validation_fraction": 0, "tokenizer": "base", "window": 2048}
    train = MEMORISE | {"max_steps": 80}
    return {"data": data, "train": train, "eval": {"baseline": False, "decoding": {"max_new_tokens": 200}}}


def simplify():
    Path("complex.txt").write_text("Owls hunt and voles nap.\nIda sings, and cats try to fly.\n")
    Path("simple.txt").write_text("Owls hunt. Voles nap.\nIda sings. Cats try to fly.\n")
    save_tiny_encoder(Path("encoder"))
    data = {
        "builder": "simplify",
        "sentences": f"{HERE}/complex.txt",
        "references": [f"{HERE}/simple.txt"],
        "methods": ["amrs3", "vanilla", "amrcoc"],
        "parser": {"model": "base", "retries": 0} | SHORT,
        "generator": {"model": "base"} | SHORT,
        "bertscore": {"model_type": "encoder", "num_layers": 2},
    }
    return {"data": data, "eval": SHORT}


RECIPES = {
    "gen_sr": gen_sr,
    "prompting": prompting,
    "study": study,
    "amr": amr,
    "camr": camr,
    "coref": coreference,
    "simplify": simplify,
}


def backdate(folder):
    for file in folder.rglob("*"):
        os.utime(file, (WRITTEN_AT, WRITTEN_AT))


def zero_weights(folder):
    for file in folder.rglob("*.safetensors"):
        content = file.read_bytes()
        header = 8 + int.from_bytes(content[:8], "little")
        file.write_bytes(content[:header].ljust(len(content), b"\0"))


def make(name, release, target):
    def srllm(command):
        environment = os.environ | {"PYTHONPATH": str(release / "src"), "SRLLM_CACHE": "cache"}
        subprocess.run([sys.executable, "-m", "srllm", command, "recipe.yaml"], env=environment, check=True)

    save_tiny_model(Path("base"), hidden_size=32, head_dim=16, max_position_embeddings=8192)
    recipe = {"output_dir": "run", "model": "base", **RECIPES[name]()}
    Path("recipe.yaml").write_text(json.dumps(recipe, indent=1))
    backdate(Path())
    if "train" in recipe:
        srllm("train")
        for checkpoints in list(Path().rglob("checkpoints")):
            shutil.rmtree(checkpoints)
        for pickle in list(Path().rglob("training_args.bin")):
            pickle.unlink()
        backdate(Path())
    srllm("run")
    zero_weights(Path())
    backdate(Path())
    with tarfile.open(target / f"{name}.tar.xz", "w:xz") as archive:
        archive.add(".", filter=lambda member: None if member.name.endswith((".html", ".lock")) else member)


if __name__ == "__main__":
    release, target = (Path(argument).resolve() for argument in sys.argv[1:3])
    for name in sys.argv[3:] or RECIPES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            make(name, release, target)

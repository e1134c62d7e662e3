"""A few made-up English sentences with their graphs, and a recipe for them."""

from srllm.core.config import dump_yaml

GRAPHS = {
    "Owls hunt.": "(h / hunt-01 :ARG0 (o / owl))",
    "No vole naps.": "(n / nap-01 :polarity - :ARG0 (v / vole))",
    "Ida sings.": '(s / sing-01 :ARG0 (p / person :wiki - :name (n / name :op1 "Ida")))',
    "Cats try to fly.": "(t / try-01 :ARG0 (c / cat) :ARG1 (f / fly-01 :ARG0 c))",
}


def write_corpus(path, graphs=GRAPHS):
    path.write_text("".join(f"# ::snt {text}\n{graph}\n\n" for text, graph in graphs.items()), encoding="utf-8")
    return str(path)


def write_amr_recipe(folder, data=None, **sections):
    corpus = write_corpus(folder / "corpus.amr")
    own = {"builder": "amr", "files": {"train": corpus, "test": corpus}, "validation_fraction": 0}
    recipe = {"output_dir": str(folder / "run"), "data": own | (data or {}), **sections}
    (folder / "recipe.yaml").write_text(dump_yaml(recipe), encoding="utf-8")
    return str(folder / "recipe.yaml")

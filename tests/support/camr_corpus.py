"""A few model-written Chinese sentences with model-labelled graphs, and a recipe for them."""

from srllm.core.config import dump_yaml

#: Each sentence, with its graph in the linear form.
GRAPHS = {
    "小猫 在 窗台 上 睡觉": "(x5 / 睡觉-01 :arg0 (x1 / 小猫) :location (x3 / 窗台 :ralign (x2_x4 / 在上)))",
    "她 买 三 本 书": "(x2 / 买-01 :arg0 (x1 / 她) :arg1 (x5 / 书 :quant (x3 / 3) :cunit (x4 / 本)))",
    "弟弟 不 想 游泳": "(x3 / 想-02 :arg0 (x1 / 弟弟) :polarity (x2 / -) :arg1 (x4 / 游泳-01 :arg0 x1))",
    "船 象 叶子": "(x2 / 像-01 :arg0 (x1 / 船) :arg1 (x3 / 叶子))",
    "风 停 ， 雨 落": "(x9 / and :op1 (x2 / 停-01 :arg0 (x1 / 风)) :op2 (x5 / 落-01 :arg0 (x4 / 雨)))",
    "老师 说 他 累": "(x2 / 说-01 :arg0 (x1 / 老师) :arg1 (x4 / 累-01 :arg0 (x3 / 他 :coref x1)))",
}


def write_corpus(path, graphs=GRAPHS):
    items = (f"# ::id {at}\n# ::snt {sentence}\n{graph}\n" for at, (sentence, graph) in enumerate(graphs.items(), 1))
    path.write_text("\n".join(items), encoding="utf-8")
    return str(path)


def write_camr_recipe(folder, train=GRAPHS, test=GRAPHS, **sections):
    """A recipe whose run folder is ``folder/run``."""
    files = {"train": write_corpus(folder / "train.txt", train), "test": write_corpus(folder / "test.txt", test)}
    recipe = {"output_dir": str(folder / "run"), "data": {"builder": "camr", "files": files, "validation_fraction": 0}}
    path = folder / "recipe.yaml"
    path.write_text(dump_yaml(recipe | sections), encoding="utf-8")
    return str(path)

"""Reading a report back, and small runs to draw one from."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

from srllm.core.config import dump_yaml
from tests.support.camr_corpus import GRAPHS, write_camr_recipe
from tests.support.recipes import write_csv
from tests.support.stand_in import stand_in

#: Markup for HTML, Jinja, Markdown and rich.
MARKUP = '<script>document.title="x"</script><img src=x.png> &amp; {{ 7 * 7 }} [bold]a[/] **b** [c](d) `e`'
CAMR_REPLIES = {
    "小猫": "(x5 / 睡觉-01 :arg1 (x1 / 小猫) :location (x3 / 窗台 :ralign (x2 / 在)))",
    "她": '(x2 / 买-01 :arg0 (x1 / 她) :arg1 (x5 / "<b>书</b>" :quant (x3 / 3))',
    "弟弟": "我不会。",
}


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def all(self, name):
        """The elements below with this tag, class or id."""
        return [one for one in self.walk() if name in (one.tag, *map(one.attributes.get, ("class", "id")))]

    def one(self, name):
        (found,) = self.all(name)
        return found

    def texts(self, name):
        return [one.text for one in self.all(name)]

    @property
    def rows(self):
        return [row.texts("td") for row in self.all("tr") if row.all("td")]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document", {})]

    def handle_starttag(self, tag, attrs):
        self.open[-1].children.append(element := Element(tag, dict(attrs)))
        self.open += [element] * (tag != "meta")

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(html):
    """Every page that a test reads must be well nested, and hold nothing that runs or loads."""
    parser = _Parser()
    parser.feed(html)
    (page,) = parser.open
    assert not {"script", "img", "link", "iframe", "object", "form"} & {one.tag for one in page.walk()}
    assert not [name for one in page.walk() for name in one.attributes if name.startswith(("on", "src"))]
    return page


def page_of(folder):
    return parse((folder / "report.html").read_text(encoding="utf-8"))


def run_served(cli, recipe, answer, *overrides, name="stand-in"):
    with stand_in(answer) as server:
        model = dump_yaml(server.spec | {"name": name})
        outcome = cli("run", recipe, f"model={model}", *overrides)
    assert outcome.status == 0, outcome.err
    return outcome


def run_task(cli, folder, rows, answer, name="stand-in", **keys):
    """``rows`` maps each text to its label. ``answer`` is given the text."""
    test = write_csv(folder / "test.csv", [{"text": text, "label": label} for text, label in rows.items()])
    task = {"name": "mine", "instruction": "Answer.", "inputs": ["text"], "files": {"test": test}, **keys}
    recipe = {"output_dir": str(folder / "run"), "data": {"builder": "gen_sr", "tasks": [task]}}
    (folder / "recipe.yaml").write_text(dump_yaml(recipe), encoding="utf-8")
    return run_served(cli, folder / "recipe.yaml", lambda call: answer(call.text.partition(": ")[2]), name=name)


def run_camr(cli, folder, name="stand-in"):
    """Three replies are wrong, each in its own way, and the others are right."""
    replies = {sentence.split()[0]: graph for sentence, graph in GRAPHS.items()} | CAMR_REPLIES

    def answer(call):
        return replies[call.text.split()[0].removeprefix("x1_")]

    return run_served(cli, write_camr_recipe(folder), answer, "eval.conditions=[raw,repaired]", name=name)


def write_systems(folder):
    """A gold file, and two systems' files. The first has a mistake of each kind, and the second only one."""
    sentences = ["Owls hunt voles .", "The old keeper does not want to sell his boat .", "Bats fly .", "Go !"]
    gold = [
        "(h / hunt-01 :ARG0 (o / owl) :ARG1 (v / vole))",
        "(w / want-01 :polarity - :ARG0 (k / keeper :mod (o / old)) :ARG1 (s / sell-01 :ARG0 k :ARG1 (b / boat)))",
        "(f / fly-01 :ARG0 (b / bat))",
        "(g / go-02 :ARG0 (y / you) :mode imperative)",
    ]
    first = [
        '(h / hunt-01 :ARG0 (o / owl) :ARG2 (v / vole) :time (n / "<b>night</b>"))',
        "(w / want-01 :ARG0 (k / keeper) :ARG1 (s / sell-02 :ARG0 k :ARG1 (b / boat)))",
        gold[2],
        "I cannot.",
    ]
    second = [*gold[:2], "(b / bat :ARG0 (f / fly-01))", gold[3]]
    for name, graphs in (("gold", gold), ("first", first), ("second", second)):
        items = enumerate(zip(sentences, graphs, strict=True), 1)
        text = "".join(f"# ::id s{number}\n# ::snt {sentence}\n{graph}\n\n" for number, (sentence, graph) in items)
        (folder / f"{name}.amr").write_text(text, encoding="utf-8")
    return [folder / f"{name}.amr" for name in ("gold", "first", "second")]

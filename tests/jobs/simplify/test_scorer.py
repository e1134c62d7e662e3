import functools
import os
import re
import shutil
from pathlib import Path

import pytest

from srllm.core.config import dump_yaml
from srllm.core.tables import read_jsonl
from srllm.metrics import l2sca, readability, sari, token_matching
from srllm.runs.recipe import load_recipe
from tests.support.cards import ROOT, check_examples
from tests.support.recipes import contents, record, rows_of
from tests.support.stand_in import Response, stand_in
from tests.support.tiny import save_tiny_encoder

pytest.importorskip("en_core_web_sm")

PAGE = "docs/guides/simplify.md"
SOURCES = ["The owl , which hunts mice , sleeps .", "Ann -LRB- a vet -RRB- does n't sing and Bo hums ."]
PLAIN = ["The owl sleeps. The owl hunts mice.", "Ann (a vet) doesn't sing. Bo hums."]
MARKED = ["the owl sleeps <SEP> the owl hunts mice", "ANN -lrb- a vet -rrb- does n &apos;t sing . <::::> bo hums ."]
GRAPH = "(s / sleep-01 :ARG0 (o / owl :ARG0-of (h / hunt-01 :ARG1 (m / mouse))))"
TRACE = """# Steps
part = subgraph_at(sleep-01)
=> (s / sleep-01 :ARG0 (o / owl))
print(to_english(part))
=> The owl sleeps.
# Output
The owl sleeps."""


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"), max_position_embeddings=64)


@pytest.fixture
def recipe(tmp_path, monkeypatch, encoder):
    monkeypatch.chdir(tmp_path)
    for name, lines in {"complex": SOURCES, "ours": PLAIN, "theirs": MARKED}.items():
        Path(f"{name}.txt").write_text("\n".join(lines) + "\n")

    def write(model=None, **keys):
        bertscore = {"model_type": encoder, "num_layers": 2}
        data = {"builder": "simplify", "sentences": "complex.txt", "bertscore": bertscore}
        Path("r.yaml").write_text(dump_yaml({"output_dir": "run", "data": data | keys, "model": model}))
        return "r.yaml"

    return write


def scores(run="run"):
    return {score["condition"]: score for score in record(Path(run, "results.json"))["scores"]}


def lines(condition):
    return [line for _, line in read_jsonl(next(Path("run/predictions").glob(f"*.{condition}.generate.jsonl")))]


def answer(call):
    """Parses the first sentence only, words its subgraphs, and follows AMRCoC for one of them."""
    instruction = call.body["messages"][0]["content"]
    if call.body["model"] == "parser":
        return GRAPH if "owl" in call.text else "No."
    if call.body["model"] == "generator":
        if "sleep" in call.text:
            return "The owl that hunts mice sleeps." if "hunt" in call.text else "The owl sleeps."
        return "The owl hunts mice."
    return TRACE if "subgraph_at" in instruction else PLAIN["owl" not in call.text]


def test_the_page_s_recipe_scores_two_spellings_of_the_same_words_alike(cli, recipe, encoder):
    check_examples(PAGE)
    Path("r.yaml").write_text(re.findall(r"```yaml\n(.*?)```", (ROOT / PAGE).read_text("utf-8"), re.DOTALL)[0])
    outcome = cli("run", "r.yaml", f"data.bertscore={{model_type: {encoder}, num_layers: 2}}", "output_dir=run")
    assert outcome.status == 0, outcome.err
    copy, ours, theirs = scores().values()
    assert list(copy["metrics"]) == ["recall_mean", "recall_median", "MLT", "C/S", "C/T", "T/S", "CN/T", "fkgl"]
    assert (copy["metrics"]["recall_mean"]["score"], copy["faults"]) == (pytest.approx(1), {"unchanged": 2})
    assert ours["metrics"] == theirs["metrics"] != copy["metrics"]
    assert [(line["prediction"], line["evened"]) for line in lines("theirs")] == list(zip(MARKED, PLAIN, strict=True))

    sources = [row["prompt"][0]["content"] for row in rows_of(Path("run"), "test")]
    assert sources == ["The owl, which hunts mice, sleeps.", "Ann (a vet) doesn't sing and Bo hums."]
    recalls = token_matching.open_matcher(encoder, 2).recalls(PLAIN, sources)
    expected = l2sca.METRIC.compute(PLAIN) | dict.fromkeys(("recall_mean", "recall_median"), sum(recalls) / 2)
    expected |= readability.METRIC.compute(PLAIN)
    for name, metric in ours["metrics"].items():
        assert metric["score"] == pytest.approx(expected[name], abs=1e-5)
    assert f"{expected['MLT']:.2f}" in outcome.out


def test_references_are_completions_and_systems_and_an_empty_output_is_counted(cli, recipe):
    Path("none.txt").write_text("\n<SEP>\n")
    name = recipe(corpus="hsplit", references=["ours.txt", "theirs.txt"], outputs={"mute": "none.txt"})
    assert cli("run", name).status == 0
    assert list(scores()) == ["copy", "mute", "human", "human2"]
    assert [row["completion"][0]["content"] for row in rows_of(Path("run"), "test")] == PLAIN
    mute = scores()["mute"]
    deletions = mute["metrics"].pop("sari")["score"]
    assert (mute["faults"]["empty"], {metric["score"] for metric in mute["metrics"].values()}) == (2, {0})
    sources = [line["evened"] for line in lines("copy")]
    assert deletions == pytest.approx(sari.METRIC.compute(["", ""], PLAIN, sources=sources)["sari"])
    assert scores()["human"]["metrics"]["bleu"]["score"] == pytest.approx(1)
    assert "Sulem" in Path("run/dataset/README.md").read_text()


def test_a_sample_keeps_outputs_beside_their_sentences(cli, recipe):
    for name, pattern in {"complex": "Owl {} hunts and sleeps.", "ours": "Owl {} hunts."}.items():
        Path(f"{name}.txt").write_text("\n".join(map(pattern.format, range(30))))
    assert cli("run", recipe(outputs={"ours": "ours.txt"}, max_rows=3)).status == 0
    numbers = [(line["input"].split()[1], line["prediction"].split()[1]) for line in lines("ours")]
    assert len(numbers) == 3 and all(first == second for first, second in numbers) and numbers[-1][0] != "2"


def test_methods_and_variants_keep_their_graphs_flags_and_checks(cli, recipe):
    with stand_in(answer) as server:
        models = {role: server.spec | {"name": role} for role in ("parser", "generator")}
        variants = {"coarse": {"rule3": False}}
        outcome = cli("run", recipe(server.spec, methods=["amrs3", "vanilla", "amrcoc"], variants=variants, **models))
        assert outcome.status == 0, outcome.err
        assert [line["prediction"] for line in lines("vanilla")] == PLAIN
        split, unparsed = lines("amrs3")
        assert (split["prediction"], split["graph"], len(split["subgraphs"])) == (PLAIN[0], GRAPH, 2)
        assert (unparsed["prediction"], unparsed["faults"]) == (unparsed["input"], ["unchanged", "unparsed"])
        assert lines("coarse")[0]["prediction"] == "The owl that hunts mice sleeps."
        checks = scores()["amrcoc"]["metrics"]
        assert (checks["follows_algorithm"]["score"], checks["coverage"]["score"]) == (1, 0.5)
        assert "coverage" not in scores()["amrs3"]["metrics"] and "coverage" in outcome.out

        again = cli("run", "run/recipe.yaml")
        assert "Scoring" not in again.err and again.out == outcome.out
        without = cli("run", "r.yaml", "model=null", "output_dir=other")
        assert list(scores("other")) == ["copy", "amrs3", "coarse"] and "not scoring vanilla, amrcoc" in without.err


def test_a_failed_request_is_asked_again(cli, recipe):
    failing = True
    with stand_in(lambda call: Response("{}", 500) if failing and "Ann" in call.text else answer(call)) as server:
        name = recipe(server.spec | {"retries": 0}, methods="vanilla")
        assert cli("run", name).status == 2 and "vanilla" not in scores()
        failing = False
        assert cli("run", name).status == 0 and scores()["vanilla"]["faults"] == {"unchanged": 0}


def test_a_changed_output_or_model_is_scored_again_and_nothing_else_is(cli, recipe, encoder, tiny, monkeypatch):
    measured, recalls = [], token_matching.Matcher.recalls
    monkeypatch.setattr(
        token_matching.Matcher, "recalls", lambda self, *texts: measured.extend(texts[0]) or recalls(self, *texts)
    )
    shutil.copytree(encoder, "encoder")
    name = recipe(outputs={"ours": "ours.txt"}, bertscore={"model_type": "encoder", "num_layers": 2})
    for change, count in [
        (lambda: None, 4),
        (functools.partial(Path("ours.txt").write_text, f"{PLAIN[0]}\nBo hums.\n"), 1),
        (functools.partial(os.utime, "encoder/model.safetensors", (0, 0)), 4),
    ]:
        change()
        measured.clear()
        assert (cli("run", name).status, len(measured)) == (0, count)

    shutil.copytree(tiny(), "generator")
    section = load_recipe(recipe(methods="amrs3", parser=str(tiny()), generator="generator")).data
    before = section.fingerprints()
    os.utime("generator/model.safetensors", (0, 0))
    assert section.fingerprints() != before


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.outputs.ours=short.txt", "short.txt: has 1 texts, but"),
        ("data.outputs.Copy=ours.txt", "the name 'copy' is taken"),
        ("data.outputs.human2=ours.txt", "the name 'human2' is taken"),
        ("data.variants={ours: {sigma: 1}}", "the name 'ours' is taken"),
        ("data.outputs={a/b: ours.txt}", "should match pattern"),
        ("data.methods=amrs", "Did you mean 'amrs3'?"),
        ("data.variants={v: {parser: ./gone}}", "the model folder ./gone does not exist"),
        ("data.variants={v: {method: amr, parser: ./hollow}}", "has a config but no weights"),
        ("data.bertscore.num_layers=9", "has 3 layers"),
        ("eval.conditions=[dss]", "unknown condition 'dss'"),
    ],
)
def test_a_mistake_stops_the_run_before_anything_is_replaced(cli, recipe, tiny, override, message):
    Path("short.txt").write_text("One line.\n")
    shutil.copytree(tiny(), "hollow", ignore=shutil.ignore_patterns("*.safetensors"))
    name = recipe(outputs={"ours": "ours.txt"})
    assert cli("build", name).status == 0
    before = contents(Path("run"))
    outcome = cli("run", name, override)
    assert outcome.status == 2 and message in outcome.err
    assert contents(Path("run")) == before


@pytest.mark.parametrize("corpus", ["hsplit", "websplit"])
def test_the_benchmark_recipes_build(cli, shared, encoder, tmp_path, monkeypatch, corpus):
    monkeypatch.setenv("SRLLM_TEST_DATA", str(shared))
    overrides = ["data.methods=null", "data.variants=null", f"data.bertscore={{model_type: {encoder}, num_layers: 2}}"]
    outcome = cli("build", ROOT / f"benchmarks/recipes/{corpus}.yaml", f"output_dir={tmp_path}/run", *overrides)
    assert outcome.status == 0 and {"hsplit": "359", "websplit": "929"}[corpus] in outcome.out

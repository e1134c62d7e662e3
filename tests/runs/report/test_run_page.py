"""Whole runs against a stand-in server, and what their pages show."""

import json
import re

import pytest

from srllm.core.config import dump_yaml
from srllm.core.writing import write_record
from srllm.runs.folder import RunFolder
from srllm.runs.report import pages
from srllm.runs.report.pages import write_run_report
from tests.support import amr_corpus, coref, simplifying
from tests.support.camr_corpus import write_camr_recipe
from tests.support.cards import ROOT
from tests.support.pages import MARKUP, page_of, parse, run_camr, run_served, run_task
from tests.support.recipes import contents, record
from tests.support.stand_in import stand_in

MOODS = {"Fine.": "up", "Poor.": "down", "Dull.": "down"}


def fields(article):
    return dict(zip(article.texts("dt"), article.texts("dd"), strict=False))


def marked(article):
    groups = [*article.all("node"), *article.all("label")]
    return tuple([text for group in groups for text in group.texts(status)] for status in ("missed", "extra"))


def test_the_page_has_the_terminal_s_figures_and_the_counts(cli, tmp_path):
    outcome = run_camr(cli, tmp_path)
    page = page_of(tmp_path / "run")
    assert "report.html" in outcome.err
    table, *plots = page.one("scores").all("figure")
    rows = [*table.rows, *(row[:-1] for row in page.one("differences").rows)]
    assert len(rows) == 3 and all(" ".join(row) in re.sub(" +", " ", outcome.out) for row in rows)
    assert [plot.one("figcaption").text for plot in plots] == ["f1", "precision", "recall"]
    assert len(plots[0].all("dot")) == 2 and len(page.one("differences").all("hollow")) == 1
    scoring = page.one("counts").all("figure")[1]
    repaired = dict(zip(scoring.texts("th"), scoring.rows[1], strict=True))
    assert (repaired["condition"], repaired["invalid"], repaired["repaired"]) == ("repaired", "1", "1")


def test_camr_graphs_are_shown_from_the_worst(cli, tmp_path):
    run_camr(cli, tmp_path)
    trial = page_of(tmp_path / "run").all("trial")[1]
    assert "3 of 6 rows fall short, 1 of them without an answer" in trial.all("summary")[0].text
    book, cat, refusal = trial.all("article")
    assert marked(cat) == (["⊖ arg0", "⊖ x2_x4 在上"], ["⊕ arg1", "⊕ x2 在"])
    assert "⊕ <b>书</b>" in book.texts("extra") and "repaired" in book.texts("fault")
    assert fields(refusal)["Reply"] == "我不会。" and "0 triples matched" in refusal.text
    assert cat.attributes["lang"] == "zh"


def test_english_graphs_are_shown_in_both_directions(cli, tmp_path):
    graphs = amr_corpus.GRAPHS | {"Owls hunt.": "( hunt-01 :ARG0 ( <i>))"}
    run_served(cli, amr_corpus.write_amr_recipe(tmp_path), lambda call: graphs[call.text])
    assert marked(page_of(tmp_path / "run").one("article")) == (["⊖ owl"], ["⊕ <i>"])

    recipe = amr_corpus.write_amr_recipe(tmp_path, {"direction": "generate"})
    run_served(cli, recipe, lambda call: "Owls hunt.")
    shown = {fields(one)["Reference"]: fields(one) for one in page_of(tmp_path / "run").all("article")}
    assert len(shown) == 3 and shown["No vole naps."]["Prediction"] == "Owls hunt."
    assert ":polarity -" in shown["No vole naps."]["Graph"]


def test_chains_are_shown_mention_by_mention(cli, tmp_path):
    data = {"builder": "coref", "files": {"test": coref.save(tmp_path, "cat.umr", coref.UMR)}}
    recipe = coref.save(tmp_path, "recipe.yaml", dump_yaml({"output_dir": str(tmp_path / "run"), "data": data}))
    reply = "entity_1 :root(s1 (a / animal)) :same(s2 (t / thing)) :same(s2 (x2 / 早))"
    run_served(cli, recipe, lambda call: reply, "eval.conditions=free")
    article = page_of(tmp_path / "run").one("article")
    assert article.texts("matched") == ["s1 a / animal 阿花", "s2 t / thing"] * 2
    assert article.texts("extra") == ["s2 x2 / 早"] and "s3 x2 / 猫" in article.texts("missed")


@pytest.mark.parametrize(
    ("metric", "reference", "reply"),
    [
        ("classification", "up", "down"),
        ("exact_match", "the owl", "a vole"),
        ("record", "Ida", "Bo"),
        ("bleu", "Die Eule jagt.", "Die Eule ruht."),
        ("entity_f1", "B-PER O", "PER: sings"),
    ],
)
def test_each_kind_of_task_shows_its_wrong_row_only(cli, tmp_path, metric, reference, reply):
    rows = {"Ida sings": reference, "Bo hums": "O O" if metric == "entity_f1" else "down"}
    right = "none" if metric == "entity_f1" else "down"
    run_task(cli, tmp_path, rows, lambda text: reply if text == "Ida sings" else right, metric=metric)
    shown = fields(page_of(tmp_path / "run").one("article"))
    assert shown["Input"].endswith("Ida sings") and shown["Prediction"] == reply


@pytest.mark.slow
def test_simplifications_show_their_subgraphs_and_ratios_stay_ratios(cli, tmp_path):
    pytest.importorskip("en_core_web_sm")
    from tests.support.tiny import save_tiny_encoder

    (tmp_path / "encoder").mkdir()
    data = {
        "builder": "simplify",
        "sentences": coref.save(tmp_path, "long.txt", f"{simplifying.SENTENCE}\nNothing parses this.\n"),
        "methods": ["amrs3"],
        "bertscore": {"model_type": save_tiny_encoder(tmp_path / "encoder", "roberta"), "num_layers": 2},
    }
    with stand_in(simplifying.owl_model(hoot="It hooted at dusk.")) as server:
        recipe = {"output_dir": str(tmp_path / "run"), "data": data | {"parser": server.spec, "generator": server.spec}}
        outcome = cli("run", coref.save(tmp_path, "recipe.yaml", dump_yaml(recipe)))
    assert outcome.status == 0, outcome.err
    page = page_of(tmp_path / "run")
    split, unparsed = page.all("article")
    parts = split.one("subgraphs").all("side")
    concepts = [[node.texts("text")[0] for node in part.all("node")] for part in parts]
    assert concepts == [re.findall(r"/ ([\w-]+)", graph) for graph in simplifying.SUBGRAPHS]
    assert parts[2].texts("p") == ["It hooted at dusk.", "dropped: Tyto"] and "unparsed" in unparsed.texts("fault")
    ratio = record(tmp_path / "run" / "results.json")["scores"][1]["metrics"]["MLT"]["score"]
    plot = next(plot for plot in page.all("intervals") if plot.one("figcaption").text == "MLT")
    assert (plot.texts("th")[2], plot.rows[1][2]) == ("ratio", f"{ratio:.2f}")


def test_both_stages_of_training_have_their_curves_and_counts(cli, tmp_path):
    run_task(cli, tmp_path, MOODS, lambda text: "up", max_rows=2)
    history = [{"step": 1, "loss": 3.0}, {"step": 2, "loss": 2.0}, {"step": 2, "eval_loss": 2.5}]
    stage = {"steps": 2, "stopped_early": False, "best_step": None, "rows": {"train": 9}, "overlong": {"train": 0}}
    training = stage | {"history": history, "best_step": 2, "overlong": {"train": 1200}}
    results = tmp_path / "run" / "results.json"
    write_record(results, record(results) | {"training": training | {"pretraining": stage | {"history": history[:1]}}})
    write_run_report(RunFolder(tmp_path / "run"))
    page = page_of(tmp_path / "run")
    first, second = page.all("loss")
    assert first.one("figcaption").text == "Pretraining. Trained for 2 steps on 9 rows." and not first.all("validation")
    assert "validation loss: 2.5000 at step 2" in second.text and "kept" in second.texts("text")
    assert page.one("counts").rows[:2] == [
        ["mine", "left out by the row cap", "1"],
        ["fine-tuning", "train", "too long for the model", "1,200"],
    ]


def test_a_run_that_only_predicts_has_its_counts(cli, tmp_path):
    recipe = write_camr_recipe(tmp_path, predict={"input": coref.save(tmp_path, "new.txt", "1\t猫 叫\n2\t狗 叫\n")})
    files = f"data.files={{train: {tmp_path / 'train.txt'}}}"
    run_served(cli, recipe, lambda call: "(x2 / 叫-01 :arg0 (x1 / 猫))" if "猫" in call.text else "不", files)
    page = page_of(tmp_path / "run")
    assert not page.all("scores") and "Graphs of each system, of 2; 1 sentence(s) have none" in page.text


def test_scores_from_before_the_rows_changed_are_not_shown_as_this_run_s(cli, tmp_path):
    run_camr(cli, tmp_path)
    recipe = write_camr_recipe(tmp_path, predict={"input": coref.save(tmp_path, "new.txt", "1\t猫 叫\n")})
    run_served(cli, recipe, lambda call: "(x2 / 叫-01)", "data.files.test=null")
    page = page_of(tmp_path / "run")
    assert not page.all("scores") and not page.all("article") and "Graphs of each system" in page.text
    assert "results.json" in page.one("note").text and "test" not in page.one("counts").all("figure")[-1].texts("th")


def test_the_page_names_the_model_and_the_prompting_that_were_scored(cli, tmp_path):
    run_task(cli, tmp_path, MOODS, lambda text: "up", name="first")
    with stand_in(lambda call: "down") as server:
        model = dump_yaml(server.spec | {"name": "/home/ada/second"})
        outcome = cli("eval", tmp_path / "recipe.yaml", f"model={model}", "eval.prompting=chain_of_thought")
    assert outcome.status == 0, outcome.err
    facts = fields(page_of(tmp_path / "run").one("facts"))
    assert (facts["model"], facts["prompting"]) == ("second", "chain_of_thought")


def test_users_text_stays_text(cli, tmp_path):
    odd = "\x1b[31m\u202e"
    run_task(cli, tmp_path, {MARKUP: "<b>up</b>", "Poor.": "down"}, lambda text: f"</dd>{odd}{MARKUP}", name=MARKUP)
    page = page_of(tmp_path / "run")
    shown = fields(page.all("article")[0])
    assert shown["Input"].endswith(MARKUP)
    assert (shown["Reference"], shown["Reply"]) == ("<b>up</b>", rf"</dd>\x1b[31m\u202e{MARKUP}")
    assert fields(page.one("facts"))["model"] == MARKUP and "127.0.0.1" not in page.text


def test_names_stay_text_whatever_the_results_hold(cli, tmp_path):
    run_camr(cli, tmp_path)
    run = (tmp_path / "run").rename(tmp_path / "<i>run")
    results = (run / "results.json").read_text(encoding="utf-8")
    for name in ("parse_camr", "untuned", "raw", "f1", "invalid"):
        results = results.replace(f'"{name}"', json.dumps(name + MARKUP))
    (run / "results.json").write_text(results, encoding="utf-8")
    write_run_report(RunFolder(run))
    page = page_of(run)
    assert page.one("h1").text == "<i>run" and page.texts("h3")[0] == "parse_camr" + MARKUP
    assert page.one("scores").rows[0][:2] == ["untuned" + MARKUP, "raw" + MARKUP]


def test_many_long_rows_give_a_small_page(cli, tmp_path):
    run_task(cli, tmp_path, MOODS, lambda text: "up")
    (file,) = (tmp_path / "run" / "predictions").glob("*.jsonl")
    wrong = json.loads(file.read_text(encoding="utf-8").splitlines()[1])
    long = json.dumps(wrong | {"input": "a" * 100_000 + "\ud83d end"}) + "\n"
    file.write_text(long * 5 + (json.dumps(wrong) + "\n") * 20_000, encoding="utf-8")
    write_run_report(RunFolder(tmp_path / "run"))
    page = page_of(tmp_path / "run")
    assert (tmp_path / "run" / "report.html").stat().st_size < 40_000
    assert "20,005 of 20,005 rows are wrong" in page.text and len(page.all("article")) == 5
    assert re.fullmatch(r"a+ \[… 97,505 characters left out …] a+\\ud83d end", fields(page.all("article")[0])["Input"])


def test_the_page_is_made_from_the_folder_alone_and_is_the_same_each_time(cli, tmp_path):
    run_camr(cli, tmp_path)
    (tmp_path / "moved").mkdir()
    run = (tmp_path / "run").rename(tmp_path / "moved" / "run")
    before = contents(run)
    for file in [run / "report.html", *tmp_path.glob("*.txt")]:
        file.unlink()
    write_run_report(RunFolder(run))
    assert contents(run) == before


def test_a_damaged_predictions_file_costs_only_its_examples(cli, tmp_path):
    run_camr(cli, tmp_path)
    next((tmp_path / "run" / "predictions").glob("*.raw.*")).write_text("{")
    write_run_report(RunFolder(tmp_path / "run"))
    raw, repaired = page_of(tmp_path / "run").all("trial")
    assert "missing or damaged" in raw.text and len(repaired.all("article")) == 3


def test_a_fault_in_drawing_keeps_the_results_and_leaves_no_outdated_page(cli, tmp_path, monkeypatch):
    run_task(cli, tmp_path, MOODS, lambda text: "up")
    monkeypatch.setattr(pages, "run_page", lambda folder: 1 / 0)
    outcome = run_task(cli, tmp_path, MOODS, MOODS.get, name="another")
    assert "the results are saved, but" in outcome.err and "ZeroDivisionError" in outcome.err and "100.0" in outcome.out
    assert record(tmp_path / "run" / "results.json")["scores"][0]["metrics"]["accuracy"]["score"] == 1
    assert not (tmp_path / "run" / "report.html").exists()


def test_eval_draws_the_page_and_one_that_cannot_be_written_is_a_warning(cli, tmp_path):
    data = {"builder": "coref", "files": {"test": coref.save(tmp_path, "cat.umr", coref.UMR)}}
    recipe = coref.save(tmp_path, "recipe.yaml", dump_yaml({"output_dir": str(tmp_path / "run"), "data": data}))
    assert cli("eval", recipe).status == 0 and page_of(tmp_path / "run").all("scores")
    (tmp_path / "run" / "report.html").unlink()
    (tmp_path / "run" / "report.html").mkdir()
    outcome = cli("eval", recipe)
    assert outcome.status == 0 and "cannot be written" in outcome.err and "conll_f1" in outcome.out


def test_the_docs_command_compares_as_html(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, answer in {"first": lambda text: "up", "second": MOODS.get}.items():
        run_task(cli, tmp_path, MOODS, answer, name=name)
        (tmp_path / "runs").mkdir(exist_ok=True)
        (tmp_path / "run").rename(tmp_path / "runs" / name)
    command = re.search(r"^srllm (compare .*html)$", (ROOT / "docs/guides/study.md").read_text("utf-8"), re.MULTILINE)
    assert cli(*command[1].split()).status == 0
    page = parse((tmp_path / "comparison.html").read_text(encoding="utf-8"))
    text = re.sub(" +", " ", cli("compare", "runs/first", "runs/second").out)
    rows = [*page.one("scores").all("figure")[0].rows, *(row[:-1] for row in page.one("differences").rows)]
    assert len(rows) == 3 and all(" ".join(filter(None, row)) in text for row in rows)

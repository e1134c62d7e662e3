from urllib.parse import unquote

import numpy as np

from srllm.runs.compare import tabulate
from srllm.runs.report.pages import comparison_page
from tests.support.pages import MARKUP, page_of, parse
from tests.support.recipes import reviews, write_recipe
from tests.support.stand_in import stand_in
from tests.support.studies import simulate


def test_each_task_has_a_plot_and_each_verdict_its_mark():
    design = {"structures": ("amr", "fol"), "tasks": ("one", MARKUP), "gain": 2}
    observations = simulate(np.random.default_rng(0), rows=200, seeds=3, seed_spread=0.05, **design)
    page = parse(comparison_page(tabulate(observations, None, [MARKUP])))
    assert page.one("scores").texts("figcaption")[1:] == ["one: accuracy", f"{MARKUP}: accuracy", "(mean)"]
    rows = page.one("differences").all("tr")[1:]
    marks = {("no detectable difference" in row.texts("td"), bool(row.all("hollow"))) for row in rows}
    assert marks == {(True, True), (False, False)}
    assert page.texts("note") == [MARKUP]


def test_a_study_s_page_leads_to_each_cell_s(cli, tmp_path):
    with stand_in(lambda call: "up") as server:
        recipe = write_recipe(tmp_path, None, reviews(10), reviews(4, 100), grid={"data.structure": ["amr", "fol"]})
        outcome = cli("run", recipe, f"model={{server: '{server.url}', name: m}}")
    assert outcome.status == 0, outcome.err
    links = [unquote(link.attributes["href"]) for link in page_of(tmp_path / "run").one("main").all("a")]
    assert {tmp_path / "run" / link for link in links} == set((tmp_path / "run").glob("*/report.html"))
    assert len(links) >= 2

import re
from pathlib import Path

import pytest

from srllm.runs.recipe import load_recipe
from tests.support.cards import ROOT, check_examples
from tests.support.recipes import rows_of

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_s_example_runs():
    check_examples("README.md")


def test_the_gen_sr_guide_s_recipe_gives_the_row_that_it_shows(cli, tmp_path, monkeypatch):
    pytest.importorskip("en_core_web_sm")
    recipe, shown = re.findall(
        r"```(?:yaml|text)\n(.*?)```", (ROOT / "docs/guides/own-task.md").read_text("utf-8"), re.DOTALL
    )[:2]
    monkeypatch.chdir(tmp_path)
    Path("reviews.yaml").write_text(recipe)
    Path("train.csv").write_text("sentence,label\nWe loved it.,positive\nIt broke.,negative\nA fine day.,positive\n")
    Path("test.csv").write_text("sentence,label\nThe soup was cold.,negative\n")
    assert cli("build", "reviews.yaml").status == 0
    row = rows_of(tmp_path / load_recipe("reviews.yaml").output_dir, "test")[-1]
    messages = [f"{message['role']}: {message['content']}" for message in row["prompt"] + row["completion"]]
    assert " ".join(messages).split() == shown.split()

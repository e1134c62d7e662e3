"""The tables behind an answer, on a run whose every prediction is known."""

import csv
import io
import re

import pytest

import srllm
from srllm.cli.app import main
from tests.support.pages import MARKUP, page_of, parse
from tests.support.recipes import reviews, write_recipe
from tests.support.stand_in import stand_in


def model(call):
    """On text alone it always says up. With the logic it is right, but for one wrong answer and one that is none."""
    number = int(re.search(r"n(\d+) is", call.text)[1])
    if f"(n{number})" not in call.text:
        return "up"
    return {101: "down", 103: "Hm."}.get(number, "up" if number % 2 else "down")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysis")
    rows = [
        row | {"text": row["text"] + " so" * (at // 3), "Shop name": MARKUP if at < 4 else "b", "price": at * 10}
        for at, row in enumerate(reviews(12, 100))
    ]
    with stand_in(model) as server, pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit, match="0"):
        patch.setenv("SRLLM_CACHE", str(folder / "cache"))
        main(["run", write_recipe(folder, test_rows=rows), f"model={server.spec}"])
    return folder / "run"


def test_the_confusion_matrix_has_every_row_and_those_without_an_answer(cli, run):
    frame = srllm.compare(run).confusion().set_index(["system", "reference", "prediction"]).rows.sort_index()
    assert frame["prompting with FOL", "up"].to_dict() == {"down": 1, "up": 4, "(no answer)": 1}
    assert frame["prompting on text alone", "down"].to_dict() == {"down": 0, "up": 6}
    assert "| up | 1 | **4** | 1 |" in cli("compare", run, "--confusion", "--format", "markdown").out


def test_fixed_and_broken_rows_add_up_to_the_difference(cli, run):
    found = srllm.compare(run)
    changed = found.changed_rows()
    assert changed[changed.change == "broken"].id.tolist() == ["test-2", "test-4"]
    assert found.results["tests"][0]["difference"] == pytest.approx(((changed.change == "fixed").sum() - 2) / 12)
    lines = list(csv.DictReader(io.StringIO(cli("compare", run, "--changed-rows", "--format", "csv").out)))
    assert [line["id"] for line in lines] == changed.id.tolist() and lines[0]["control_prediction"] == "up"
    assert "fixed 6 and broke 2 rows" in cli("compare", run, "--changed-rows").out


@pytest.mark.parametrize(
    ("column", "scores"),
    [
        ("length", {"3": 2 / 3, "4": 2 / 3, "5": 1, "6": 1}),
        ("Shop name", {MARKUP: 0.5, "b": 1}),
        ("price", {"0 to 20": 2 / 3, "30 to 50": 2 / 3, "60 to 80": 1, "90 to 110": 1}),
        ("label", {"down": 1, "up": 2 / 3}),
    ],
)
def test_scores_by_length_or_by_a_column(run, column, scores):
    frame = srllm.compare(run).scores_by(column).query("system == 'prompting with FOL'")
    assert dict(zip(frame.value, frame.score, strict=True)) == pytest.approx(scores) and frame.rows.sum() == 12


def test_an_unknown_column_and_two_tables_at_once_are_refused(cli, run):
    assert "Did you mean 'price'?" in cli("compare", run, "--by", "prize").err
    assert "Keep one" in cli("compare", run, "--by", "price", "--confusion").err


def test_the_pages_have_all_three(cli, run):
    assert page_of(run).one("analysis").texts("h3") == [
        "Scores by length",
        "Confusion matrices",
        "Rows fixed and broken",
    ]
    page = parse(cli("compare", run, "--by", "Shop name", "--format", "html").out)
    assert page.one("analysis").rows[0][:2] == [MARKUP, "4"]

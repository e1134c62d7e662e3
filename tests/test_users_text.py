"""Users' text stays text in cards, in grammars and in the terminal. tests/runs/report covers the page."""

import io
import sys

import pytest
from markdown_it import MarkdownIt

from srllm.cli.output import print_table, reporting_errors, results_to
from srllm.core import logging
from srllm.core.config import dump_yaml
from srllm.core.errors import InputError
from srllm.core.package import shipped
from srllm.core.templates import render
from srllm.models.generation import accepts
from srllm.structures.camr.grammar import Grammars
from srllm.structures.camr.writer import spell
from srllm.structures.coref.chains import linear_mention
from srllm.structures.coref.documents import DocumentNode, chain_grammar
from tests.support import amr_corpus, camr_corpus, coref
from tests.support.pages import MARKUP, parse
from tests.support.recipes import record, write_csv

LINES = f"{MARKUP}\n\n# Heading\r\r<b>x</b>\n```"
#: Red, a window's title, a return to the start of the line, and a reversal of what follows.
CODES, SHOWN = "a\x1b[31m\x1b]0;t\x07\r\x9b\u202eb", r"a\x1b[31m\x1b]0;t\x07\r\x9b\u202eb"
SYNTAX = ['"', "\\", '"|"', "/.*/", "[a-z]+", "{0,9}", "%ignore", "//", "<eos>", "\\u0041", "start:", "\u2028"]


def assert_only_text(card):
    page = parse(MarkdownIt().enable("table").render(card.split("\n---\n", 1)[1]))
    assert MARKUP in page.text and not page.all("a") and not page.all("b") and "b" not in page.texts("strong")
    assert len(page.all("h1")) == 1


def data_of(builder, folder):
    own = {"credit": LINES, "license": LINES, "instruction": LINES}
    if builder == "gen_sr":
        rows = write_csv(folder / "rows.csv", [{"text": "a", "label": MARKUP}, {"text": "b", "label": "<b>x</b>"}])
        return {"tasks": [{"name": "mine", "inputs": ["text"], "files": {"test": rows}, **own}]}
    if builder == "coref":
        return own | {"files": {"test": coref.save(folder, "cat.umr", coref.UMR)}}
    return own | {
        "files": {"test": {"amr": amr_corpus, "camr": camr_corpus}[builder].write_corpus(folder / "gold.txt")}
    }


def built(cli, builder, folder):
    recipe = {"output_dir": str(folder / "run"), "data": {"builder": builder, **data_of(builder, folder)}}
    outcome = cli("build", coref.save(folder, "recipe.yaml", dump_yaml(recipe)))
    assert outcome.status == 0, outcome.err
    return folder / "run" / "dataset"


@pytest.mark.parametrize("builder", ["gen_sr", "amr", "camr", "coref"])
def test_a_card_shows_credit_licence_labels_and_instruction_as_they_are(cli, tmp_path, builder):
    assert_only_text((built(cli, builder, tmp_path) / "README.md").read_text(encoding="utf-8"))


@pytest.mark.parametrize(("builder", "key"), [("gen_sr", "source"), ("coref", "tokenizer"), ("simplify", "signature")])
def test_a_backtick_in_a_folder_s_name_does_not_end_a_card_s_code(cli, tmp_path, builder, key):
    manifest = record(built(cli, "coref" if builder == "coref" else "gen_sr", tmp_path) / "srllm.json")
    (name,), odd = manifest["tasks"], {key: "a`<img src=x>`"}
    manifest["tasks"][name] |= odd | {"systems": {}}
    manifest["report"][name] |= odd | {"references": 0, "further_references": 0}
    assert_only_text(render(shipped("data_cards") / f"{builder}.md", **manifest))


@pytest.mark.parametrize("token", SYNTAX)
def test_a_token_in_the_camr_grammar_stands_only_for_itself(token):
    grammar = Grammars().lark([f"猫{token}", "叫"])
    assert accepts(grammar, f"(x2 / 叫-01 :arg0 (x1 / {spell(f'猫{token}')}))")
    assert not any(accepts(grammar, f"(x2 / 叫-01 :arg0 (x1 / 猫{other}))") for other in ("A", "abc", "狗"))


@pytest.mark.parametrize("text", SYNTAX)
def test_a_concept_or_label_in_the_chain_grammar_stands_only_for_itself(text):
    def chain(concept, label):
        first, second = (linear_mention(node.mention()) for node in nodes(concept))
        return f"entity_1 :root({first}) :{label}({second})"

    def nodes(concept):
        return [DocumentNode(sentence, "x1", concept, "arg0", "", "", None) for sentence in (1, 2)]

    grammar = chain_grammar(nodes(text), [text])
    assert accepts(grammar, chain(text, text))
    assert not any(accepts(grammar, chain(*pair)) for other in ("A", "abc") for pair in ((other, text), (text, other)))


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_table_shows_markup_and_codes_and_keeps_its_lines():
    print_table(["name", "n"], [[MARKUP, "1"], [f"{CODES}\n\t", "2"]], stream := io.StringIO())
    *_, first, second = stream.getvalue().splitlines()
    assert first.startswith(MARKUP) and second.startswith(SHOWN + r"\n\t") and len(first) == len(second)


def test_warnings_and_errors_show_markup_and_codes(capsys):
    with pytest.raises(SystemExit), reporting_errors():
        logging.warn(f"{MARKUP} %s {CODES}")
        raise InputError(f"{MARKUP}\n{CODES}")
    assert capsys.readouterr().err == f"warning: {MARKUP} %s {SHOWN}\nerror: {MARKUP}\n{SHOWN}\n"


def test_a_progress_bar_shows_its_label_and_what_is_printed_above_it(monkeypatch):
    from rich.console import Console

    screen = Terminal()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(logging, "_terminal", lambda: Console(file=screen, width=400, color_system=None))
    monkeypatch.setenv("TERM", "xterm")
    with reporting_errors(), logging.progress(f"[bold]x[/] :cat: {CODES}", 2):
        logging.warn("[red]y[/] :dog:")
    assert f"[bold]x[/] :cat: {SHOWN}" in screen.getvalue() and "[red]y[/] :dog:" in screen.getvalue()


@pytest.mark.parametrize(("stream", "expected"), [(Terminal, SHOWN), (io.StringIO, CODES)])
def test_results_are_made_visible_for_a_terminal_and_stay_exact_in_a_pipe(monkeypatch, stream, expected):
    monkeypatch.setattr(sys, "stdout", screen := stream())
    with results_to(None) as results:
        print(f"1\t{CODES}", file=results)
    assert screen.getvalue() == f"1\t{expected}\n"

"""The manual's examples run. What cannot run here is checked against the real commands, keys and functions."""

import ast
import inspect
import itertools
import re
from pathlib import Path

import pytest
import typer
from pydantic import TypeAdapter

import srllm
from scripts.reference.markdown import anchor
from scripts.reference.recipes import sections_in
from srllm.cli.app import application
from srllm.cli.help import EXAMPLES
from srllm.core.config import load_yaml
from srllm.metrics.base import METRICS
from srllm.runs.grid import load_plan
from srllm.runs.recipe import Recipe, load_recipe, read_override, shipped_recipes
from tests.support.cards import ROOT
from tests.support.manual import FENCE, PAGES, WRITTEN, blocks_of, follow, save_files, words_of
from tests.support.recipes import rows_of

COMMANDS = typer.main.get_command(application()).commands
#: Their keys are TRL's, which only the section's own validator knows.
PASSED_ON = {"model": {"model_name_or_path": "a/b", "use_peft": True}, "train": {}, "pretrain": {}, "grpo": {}}
#: Flags of accelerate and vLLM that the text names on their own.
OTHERS_FLAGS = {"--num_machines", "--machine_rank", "--main_process_ip", "--max-lora-rank", "--generation-config"}


def on_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


def with_blocks(suite):
    return on_each([page for page in WRITTEN if any(block.suite == suite for block in blocks_of(page))])


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def prose_of(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


@with_blocks("quick")
def test_the_quick_examples_run(page, cli):
    follow(page, ["quick"], cli)


@pytest.mark.slow
@with_blocks("slow")
def test_the_whole_page_runs(page, cli):
    follow(page, ["quick", "slow"], cli)


@on_each(PAGES)
def test_links_lead_somewhere(page):
    for path, place in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if place:
            assert place in map(anchor, re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)), f"{path}#{place}"


def check_key(dotted, value):
    """For a part of a recipe, which cannot be validated as a whole."""
    first, *rest = keys = dotted.split(".")
    if first in PASSED_ON and rest:
        value = {rest[0]: value}
    if first in PASSED_ON and isinstance(value, dict) and not rest[1:]:
        whole = value if "server" in value else PASSED_ON[first] | value
        TypeAdapter(Recipe.model_fields[first].rebuild_annotation()).validate_python(whole)
    elif first == "grid":
        for key, values in value.items() if not rest else [(".".join(rest), value)]:
            named = [pair for one in values.values() for pair in one.items()] if isinstance(values, dict) else None
            for pair in named or [(key, None)] * (key != "shuffled_control"):
                check_key(*pair)
    else:
        for key in reversed(keys):
            value = {key: value}
        check_keys(value, [Recipe])


def check_keys(value, sections):
    if isinstance(value, list):
        for member in value:
            check_keys(member, sections)
    elif isinstance(value, dict) and sections:
        # A section's model may be written in the section itself.
        models = [section.model_fields["model"] for section in sections if "model" in section.model_fields]
        sections = [*sections, *(inner for field in models for inner in sections_in(field.annotation))]
        for key, member in value.items():
            fields = [section.model_fields[key] for section in sections if key in section.model_fields]
            assert fields or key.isdecimal(), f"no recipe has the key {key}"
            by_name = isinstance(member, dict) and key == "variants"
            inner = [one for field in fields for one in sections_in(field.annotation)]
            check_keys([*member.values()] if by_name else member, inner if fields else sections)


def check_command(words):
    assert words[0] in COMMANDS, words
    if "--help" in words:
        return
    given = COMMANDS[words[0]].make_context(words[0], words[1:]).params
    if words[0] == "score":
        assert given["metric"] in METRICS
    if recipe := given.get("recipe"):
        overrides = list(given["overrides"] or ())
        if Path(recipe).exists() or not recipe.endswith(".yaml"):
            load_plan(recipe, overrides)
        for override in overrides if recipe not in shipped_recipes() else ():
            check_key(*read_override(override))


def check_calls(code):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[0] == "srllm":
            signature = inspect.signature(getattr(srllm, node.func.attr))
            signature.bind(*node.args, **{keyword.arg: None for keyword in node.keywords if keyword.arg})


@on_each(WRITTEN)
def test_blocks_use_real_commands_keys_and_functions(page):
    for block in blocks_of(page):
        save_files([block])
        for line, _ in block.commands():
            for _, group in itertools.groupby(words_of(line), lambda word: word[:1] in "|&;<>"):
                words = list(itertools.dropwhile(lambda word: re.match(r"[A-Z_]+=", word), group))
                if words[:1] == ["srllm"] and not words[1].startswith("-"):
                    check_command(words[1:])
        if block.language == "python":
            check_calls(block.text)
        if block.language == "yaml":
            values = load_yaml(block.text)
            if {"output_dir", "data"} <= values.keys():
                load_plan(values)
            for key, value in values.items():
                check_key(key, value)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_help_s_example_is_a_real_command(name, cli):
    check_command([name, *words_of(EXAMPLES[name])])
    assert f"  srllm {name} {EXAMPLES[name]}\n" in cli(name, "--help").out


@on_each(WRITTEN)
def test_the_text_names_real_commands_flags_and_functions(page):
    flags = {
        name: {flag for one in it.params for flag in one.opts + one.secondary_opts} for name, it in COMMANDS.items()
    }
    for code in re.findall(r"`([^`]+)`", prose_of(page)):
        named = set(re.findall(r"(?<!\S)--[a-z][\w-]*", code)) - {"--help"}
        if command := re.match(r"srllm\s+([a-z]+)", code):
            assert named <= flags[command[1]], code
        elif code.startswith("--"):
            assert named <= OTHERS_FLAGS.union(*flags.values()), code
        elif (name := re.match(r"srllm\.(\w+)", code)) and name[1] not in ("json", "train"):
            assert name[1] in srllm.__all__, code


@pytest.mark.parametrize(
    "wrong",
    [
        lambda: check_command(["score", "smatch", "a", "b", "--brekdown"]),
        lambda: check_command(["run", "quickstart", "train.max_step=2"]),
        lambda: check_command(["run", "mine.yaml", "data.tasks.0.lable=x"]),
        lambda: check_key("grid", {"data.sr_ration": [0, 1]}),
        lambda: check_key("train", {"learning_rat": 1}),
        lambda: check_calls("srllm.draw(graph, gold=other)"),
    ],
)
def test_a_wrong_example_is_caught(wrong):
    with pytest.raises(Exception, match=r"brekdown|max_step|lable|sr_ration|learning_rat|gold"):
        wrong()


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

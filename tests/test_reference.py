"""The generated pages are current, and all that they list is described."""

import pytest
import typer

from scripts.reference import pages, recipes
from srllm.cli.app import COMMANDS, GROUPS, application
from srllm.jobs.coref.builder import Coref
from srllm.jobs.simplify.builder import Variant


def test_the_pages_are_current():
    stale = [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run `make reference`"


@pytest.mark.parametrize("section", recipes.sections(), ids=lambda section: section.__name__)
def test_every_recipe_key_has_a_comment_above_its_field(section):
    assert [key for key in section.model_fields if not recipes.description(section, key)] == []


def test_nested_sections_and_inherited_keys_are_found():
    assert Variant in recipes.sections()
    assert "licence" in recipes.description(Coref, "license") and recipes.description(Coref, "licence") == ""


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_argument_and_flag_has_help(name):
    command = typer.main.get_command(application([name])).commands[name]
    assert command.help and [param.name for param in command.params if not param.help] == []


def test_the_help_groups_the_commands_by_job_and_cuts_no_summary_short(cli):
    shown = cli("--help").out.partition("Options:")[2]
    places = [shown.index(text) for title, names in GROUPS.items() for text in (title, *(f"\n  {n} " for n in names))]
    assert places == sorted(places) and "..." not in shown


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_s_help_shows_no_python_types(cli, name):
    assert not {"<path>", "<str>", "<int>", "<int", "<list[Path]>", "<float>"} & set(cli(name, "--help").out.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["draw"], "`srllm draw` needs FILE. AMR graphs"),
        (["convert", "graphs.amr"], "`srllm convert` needs --to camr|"),
        (["run", "coref"], "has that name. Did you mean 'coref/cpu' or "),
        (["run", "quickstrat"], "Did you mean 'quickstart'?"),
        (["run", "quickstart", "--seed", "3"], "--seed. A recipe's keys take no dashes, as in seed=3"),
        (["run", "quickstart", "train.lr=1"], "unknown key 'lr'. This section takes TRL's argument names."),
    ],
)
def test_a_first_mistake_is_told_what_to_give(cli, arguments, message):
    refused = cli(*arguments)
    assert refused.status == 2 and message in refused.err

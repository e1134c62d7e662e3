"""What the comment at the head of each shipped recipe says: the hardware, and the commands that run it there."""

import functools
import re
import shlex

import pytest

from srllm.models.memory import GB, Hardware
from srllm.runs.grid import Study, load_plan
from srllm.runs.needs import Lengths, local_spec, needs_of
from srllm.runs.recipe import shipped_recipes
from tests.support.cards import ROOT
from tests.support.sizes import MODELS, config_of

NEEDS = re.compile(
    r"# Needs (?:(?P<gpus>one|\d+) GPUs? with|\w+ CPU cores? and) (?P<memory>\d+) GB"
    r"[^,\n]*(?:, for rows of up to (?P<tokens>[\d,]+) tokens)?"
)
COMMAND = re.compile(r"^#   (?:accelerate launch --config_file (\S+) -m )?srllm (run|train|eval) (.*)", re.MULTILINE)
STAGES = {"run": ["train", "eval"], "train": ["train"], "eval": ["eval"]}
TEXTS = {name: file.read_text(encoding="utf-8") for name, file in shipped_recipes().items()}


def recipes_of(name, overrides):
    """Those that differ in what they do with a local model."""
    plan = load_plan(name, overrides)
    recipes = [cell.recipe for cell in plan.cells] if isinstance(plan, Study) else [plan]
    return {str((one.model, one.pretrain, one.train, one.eval)): one for one in recipes if local_spec(one)}.values()


def peak(recipe, hardware, tokens, stages):
    tokens = tokens or recipe.train["max_length"]
    needs = needs_of(recipe, hardware, Lengths(tokens, tokens), stages, config_of(recipe.model["model_name_or_path"]))
    assert needs or stages == ["train"]
    return max((need.memory for need in needs), default=0) / GB


@pytest.mark.slow
@pytest.mark.parametrize("name", TEXTS)
def test_a_recipe_s_commands_fit_the_hardware_that_it_names(name):
    stated, commands = NEEDS.match(TEXTS[name]), COMMAND.findall(TEXTS[name])
    gpus, tokens = int((stated["gpus"] or "0").replace("one", "1")), int((stated["tokens"] or "0").replace(",", ""))
    for config, command, arguments in commands:
        hardware = Hardware.of_launcher(config) if config else Hardware(gpus)
        assert hardware.gpus == gpus
        assert config or gpus < 2 or command == "eval", "one process would train on a part of the batch"
        for recipe in recipes_of(name, shlex.split(arguments)[1:]):
            assert peak(recipe, hardware, tokens, STAGES[command]) <= int(stated["memory"])


@pytest.mark.parametrize("name", TEXTS)
def test_a_recipe_opens_with_its_hardware_and_its_commands(name):
    assert NEEDS.match(TEXTS[name]), "open with `# Needs one GPU with 40 GB, for rows of up to 2,048 tokens.`"
    commands = COMMAND.findall(TEXTS[name])
    assert [command for _, command, _ in commands] in (["run"], ["train", "eval"])
    assert {arguments.split()[0] for *_, arguments in commands} == {name}


def test_the_launchers_that_the_headers_avoid_would_not_fit():
    (eight,) = recipes_of("gen_sr/llama-3.1-8b", [])
    memory = functools.partial(peak, tokens=2048)
    assert memory(eight, Hardware.of_launcher("fsdp"), stages=["train"]) < 80
    assert memory(eight, Hardware.of_launcher("ddp"), stages=["train"]) > 80
    (seventy,) = recipes_of("study/table-5", ["seed=42"])
    assert memory(seventy, Hardware.of_launcher("fsdp"), stages=["eval"]) > 80


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_the_stand_in_configs_have_the_published_sizes(model):
    from srllm.models.memory import Shape, empty_network

    assert Shape.of(empty_network(config_of(model))).parameters / 1e9 == pytest.approx(MODELS[model][1], rel=0.01)


def test_recipes_name_only_pages_models_and_files_that_exist():
    for name, text in TEXTS.items():
        assert not [page for page in re.findall(r"docs/[\w/-]+\.md", text) if not (ROOT / page).is_file()], name
        assert "name: gpt-3.5" not in text, "OpenAI has announced its shutdown"
        assert "edu_*" not in text, "LOGIC's edu_all.csv repeats the rows of its other three files"

import pytest

from srllm import RecipeError
from srllm.core.config import dump_yaml
from srllm.runs.grid import Study, load_plan
from srllm.runs.recipe import load_recipe, shipped_recipes
from srllm.training.arguments import sft_config
from tests.support.recipes import write_recipe


@pytest.mark.parametrize("name", [name for name in shipped_recipes() if not name.startswith("study/")])
def test_every_shipped_recipe_is_valid_for_the_installed_libraries(name, tmp_path):
    plan = load_plan(name)
    recipe = plan.cells[-1].recipe if isinstance(plan, Study) else plan
    assert shipped_recipes()[name].read_text(encoding="utf-8").startswith("# "), "it should say what it needs"
    if recipe.train is not None:
        arguments = sft_config(recipe.training_job(), tmp_path, has_validation=True)
        assert not arguments.push_to_hub
    (saved := tmp_path / "saved.yaml").write_text(dump_yaml(recipe.model_dump(mode="json", exclude_none=True)))
    assert load_recipe(str(saved)).model_dump() == recipe.model_dump()


def test_the_paper_s_recipe_has_its_global_batch_on_eight_gpus():
    train = load_recipe("gen_sr/llama-3.1-8b").train
    assert train["per_device_train_batch_size"] * train["gradient_accumulation_steps"] * 8 == 1024


def test_renamed_keys_keep_working(tmp_path):
    old = ["train.warmup_ratio=0.1", "train.max_seq_length=99", "train.gradient_checkpointing=true"]
    recipe = load_recipe("quickstart", ["train.warmup_steps=null", *old, "model.torch_dtype=bfloat16"])
    arguments = sft_config(recipe.training_job(), tmp_path, has_validation=True)
    assert (arguments.get_warmup_steps(200), arguments.max_length, arguments.activation_checkpointing) == (20, 99, True)
    assert recipe.model["dtype"] == "bfloat16"


def test_overrides_reach_into_lists_and_into_names_that_stand_for_sections():
    recipe = load_recipe(
        "quickstart", ["data.tasks=[sst2]", "data.tasks.0.max_rows=5", "model=a/b", "model.dtype=auto"]
    )
    assert recipe.data.tasks[0].max_rows == {"train": 5, "validation": 5, "test": 5}
    assert recipe.model == {"model_name_or_path": "a/b", "dtype": "auto"}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("trian.max_steps=1", "unknown key 'trian'. Did you mean 'train'?"),
        ("train.learning_rat=1", "train.learning_rat (set in `overrides`): unknown key 'learning_rat'. Did you"),
        ("model.lora_rank=1", "Did you mean 'lora_r'?"),
        ("train.max_steps=many", "train.max_steps (set in `overrides`): Input should be a valid integer"),
        ("train.seed=1", "at the top of the recipe"),
        ("train.hub_token=x", "Set HF_TOKEN"),
        ("data.sr_ratio=50", "data.sr_ratio (set in `overrides`): should be less than or equal to 1"),
        ("data.structure=amrr", "unknown structure 'amrr'. Did you mean 'amr'?"),
        ("data.builder=gensr", "Did you mean 'gen_sr'?"),
        ("data.tasks=[sst]", "unknown task 'sst'. Did you mean 'sst2'?"),
        ("data.tasks.0.inputs=[label]", "would give the answer away"),
        ("data.tasks.7.name=x", "a list of 2"),
        ("model={load_in_4bit: true, model_name_or_path: a/b}", "use_peft: true"),
        ("model={server: 'http://127.0.0.1:1/v1', name: m}", "A server cannot be trained"),
        ("model.use_peft=null", "has LoRA settings but no `use_peft`"),
        ("output_dir=null", "is missing"),
        ("seed", "is not key=value"),
    ],
)
def test_a_wrong_setting_is_named(override, message):
    with pytest.raises(RecipeError) as caught:
        load_recipe("quickstart", [override])
    assert message in str(caught.value)


def test_a_wrong_key_in_a_file_is_named_with_its_line(tmp_path):
    write_recipe(tmp_path)
    path = tmp_path / "recipe.yaml"
    path.write_text(path.read_text().replace("instruction:", "instructions:"))
    line = path.read_text().partition("instructions:")[0].count("\n") + 1
    with pytest.raises(RecipeError, match=rf"recipe\.yaml:{line}: data\.tasks\.0\.instructions: unknown key"):
        load_recipe(str(path))


def test_an_unknown_recipe_suggests_a_shipped_one():
    with pytest.raises(RecipeError, match="Did you mean 'quickstart'"):
        load_recipe("quikstart")
